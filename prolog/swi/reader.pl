:- module(sortal_reader, [read_program/3, read_one/3, text_term/4, with_full_stop/3]).
:- set_module(base(system)).
:- use_module(problems).
:- use_module(wire).
:- autoload(library(modules), [in_temporary_module/3]).

/** <module> Reading source text without running it

Declarations that change the syntax are applied to a temporary module, and go with it.
*/

%!  read_program(+Text, +Operators, -Terms) is det.
%
%   True when Terms has a [Term, Translation, Line, Start, End, Comments, Spans] for each term of
%   Text. Spans is text: the start and end of each subterm, in prefix order.

read_program(Text, Operators, Terms) :-
    in_temporary_module(Module, sortal_reader:declare_all(Operators, Module),
                        sortal_reader:program_terms(Text, Module, Terms)).

%!  read_one(+Text, +Operators, -Term) is det.

read_one(Text, Operators, Term) :-
    in_temporary_module(Module, sortal_reader:declare_all(Operators, Module),
                        sortal_reader:text_term(Text, Module, Term, Bindings)),
    keep_names(Bindings, Term).

%!  text_term(+Text, +Module, -Term, -Bindings) is det.
%
%   True when Text is the one term Term, with or without a full stop.

text_term(Text, Module, Term, Bindings) :-
    with_full_stop(Text, Module, Complete),
    plain_terms(Complete, Module, Terms),
    (   Terms = [Term-Bindings]
    ->  true
    ;   Terms == []
    ->  refuse('expected a term, but the text is empty')
    ;   refuse('expected one term, but more text follows the first full stop')
    ).

%!  with_full_stop(+Text, +Module, -Complete) is det.
%
%   True when Complete is Text, with a final full stop added if it ends in the middle of a term.

with_full_stop(Text, Module, Complete) :-
    (   catch(( plain_terms(Text, Module, _), fail ), error(syntax_error(Why), _), true),
        Why == end_of_file
    ->  string_concat(Text, "\n.", Complete)
    ;   Complete = Text
    ).

plain_terms(Text, Module, Terms) :-
    setup_call_cleanup(open_string(Text, In), stream_terms(In, Module, Terms), close(In)).

stream_terms(In, Module, Terms) :-
    (   next_term(In, Module, Term, _, [variable_names(Bindings)])
    ->  Terms = [Term-Bindings|Rest],
        stream_terms(In, Module, Rest)
    ;   Terms = []
    ).

% Fails at the end of the text, but not at an atom `end_of_file` that is written in it.
next_term(In, Module, Term, Layout, Options) :-
    read_term(In, Term,
              [module(Module), quasi_quotations(_), subterm_positions(Layout)|Options]),
    character_count(In, Read),
    \+ ( Term == end_of_file, arg(2, Layout, End), End >= Read ).

program_terms(Text, Module, Terms) :-
    setup_call_cleanup(open_string(Text, In), source_terms(In, Module, Terms), close(In)).

source_terms(In, Module, [[Term, Translation, Line, Start, End, Comments, Spans]|Terms]) :-
    next_term(In, Module, Term, Layout,
              [variable_names(Bindings), term_position(Position), comments(Placed)]),
    Term \== end_of_file,
    !,
    stream_position_data(line_count, Position, Line),
    arg(1, Layout, Start),
    character_count(In, End),
    comments_before(Placed, Start, Comments),
    spans(Term, Layout, Offsets, []),
    atomic_list_concat(Offsets, ' ', Spans),
    catch(honour(Term, Module, Translation), Error, at_line(Error, Line)),
    keep_names(Bindings, Term-Translation),
    source_terms(In, Module, Terms).
source_terms(_, _, []).

at_line(Error, Line) :-
    message_text(Error, Message),
    throw(sortal_problem(problem(error, Message, [], Line))).

keep_names([], Term) :-
    name_variables(Term, '_#').
keep_names([Name = Variable|Bindings], Term) :-
    put_attr(Variable, sortal_wire, Name),
    keep_names(Bindings, Term).

comments_before([Position-Comment|Placed], Start, [Text|Comments]) :-
    stream_position_data(char_count, Position, Offset),
    Offset < Start,
    !,
    atom_string(Text, Comment),
    comments_before(Placed, Start, Comments).
comments_before(_, _, []).

honour((:- Directive), Module, Translation) => declare(Directive, Module), Translation = [].
honour((?- Directive), Module, Translation) => declare(Directive, Module), Translation = [].
honour((Head --> Body), _, Translation) =>
    dcg_translate_rule((Head --> Body), Clause),
    Translation = [Clause].
honour(_, _, Translation) => Translation = [].

declare_all(Declarations, Module) :-
    forall('$member'(Declaration, Declarations), declare(Declaration, Module)).

declare((First, Second), Module) =>
    declare_all([First, Second], Module).
declare(op(Priority, Type, Names), Module) =>
    strip_module(Names, _, Plain),
    (   is_list(Plain)
    ->  forall('$member'(Name, Plain), declare(op(Priority, Type, Name), Module))
    ;   op(Priority, Type, Module:Plain)
    ).
declare(module(_, Exports), Module), is_list(Exports) =>
    forall(( '$member'(Export, Exports), subsumes_term(op(_, _, _), Export) ),
           declare(Export, Module)).
declare(use_module(library(Name), _), Module) =>
    declare(use_module(library(Name)), Module).
declare(use_module(library(Name)), Module), library_header(Name, Header) =>
    declare(Header, Module).
declare(set_prolog_flag(Flag, Value), Module), ( Flag == double_quotes ; Flag == back_quotes ) =>
    set_prolog_flag(Module:Flag, Value).
declare(_, _) =>
    true.

library_header(Name, module(Module, Exports)) :-
    format(atom(Path), '~w', [Name]),
    \+ ( sub_atom(Path, _, _, _, '..') ; sub_atom(Path, 0, _, _, /) ),
    absolute_file_name(library(Name), File, [file_type(prolog), access(read), file_errors(fail)]),
    setup_call_cleanup(
        open(File, read, In),
        once(( between(1, 3, _),
               read_term(In, (:- module(Module, Exports)), [syntax_errors(quiet)])
             )),
        close(In)).

% The order is that of `subterms` in terms.py, where a proper list has its items as arguments.
spans(Term, parentheses_term_position(_, _, Layout)) -->
    !,
    spans(Term, Layout).
spans(Term, Layout) -->
    { arg(1, Layout, Start), arg(2, Layout, End) },
    [Start, End],
    (   { compound(Term) }
    ->  (   { is_list(Term) }
        ->  item_spans(Term, Layout)
        ;   { compound_name_arguments(Term, _, Arguments) },
            argument_spans(Arguments, Layout)
        )
    ;   { rational(Term), \+ integer(Term) }
    ->  [Start, End, Start, End]
    ;   []
    ).

item_spans([], _) -->
    !.
item_spans([Item|Items], Layout) -->
    { cell_layouts(Layout, First, Rest) },
    spans(Item, First),
    item_spans(Items, Rest).

argument_spans(Arguments, Layout) -->
    (   { argument_layouts(Layout, Layouts) }
    ->  each_span(Arguments, Layouts)
    ;   item_spans(Arguments, Layout)
    ).

each_span([], []) -->
    [].
each_span([Term|Terms], [Layout|Layouts]) -->
    spans(Term, Layout),
    each_span(Terms, Layouts).

argument_layouts(term_position(_, _, _, _, Layouts), Layouts).
argument_layouts(brace_term_position(_, _, Layout), [Layout]).
argument_layouts(list_position(_, End, [First|Others], Tail), [First, Rest]) :-
    (   Others = [Next|_]
    ->  arg(1, Next, Start),
        Rest = list_position(Start, End, Others, Tail)
    ;   Rest = Tail
    ).

% What has no place of its own, such as a code in back quotes, takes that of the whole.
cell_layouts(Layout, First, Rest) :-
    (   argument_layouts(Layout, [First, Rest])
    ->  true
    ;   arg(1, Layout, Start),
        arg(2, Layout, End),
        First = Start-End,
        Rest = First
    ).
