:- module(sortal_source,
          [ option/1, turn_on/1, note/1, declaration/3, block/3, edit/4, read_terms/3,
            read_examples/3 ]).
:- set_module(base(system)).

/** <module> Recording the directives of a task's files as they load

Aleph's directives are recorded instead of being run. Each edit/4 says how to turn the text of a file
into plain Prolog that needs no other file. The options are `aleph`, which turns its directives on,
and `lines`, which keeps the line of every fact at the cost of a slower load.
*/

:- dynamic option/1, declaration/3, block/3, edit/4, plain/1, consulted/1.
:- multifile dialect/2.  % The expansions that another system's files need.

turn_on(Option) :-
    assertz(option(Option)).

expansion(Term, Expansion) :-
    dialect(Term, Expansion),
    !.
expansion((:- Directive), Expansion) :-
    !,
    nonvar(Directive),
    directive(Directive, Expansion).
expansion((Head :- _), _) :-
    !,
    option(aleph),
    nonvar(Head),
    functor(Head, Name, Arity),
    memberchk(Name/Arity, [prune/1, refine/2, cost/3, aleph_false/0]),
    note(hook(Name, Arity)),
    fail.
expansion(Fact, []) :-
    \+ option(lines),
    predicate_property(user:term_expansion(_, _), number_of_clauses(1)),
    \+ clause(user:term_expansion(_, _, _, _), _),
    started(Fact),
    assertz(user:Fact),
    prolog_load_context(stream, In),
    more_facts(In).

% Facts load several times faster if they skip the loader. The first of a predicate never does.

started(Fact) :-
    plain(Fact),
    !.
started(Fact) :-
    compound(Fact),
    compound_name_arity(Fact, Name, Arity),
    sortal_database:declared(Name, Arity),
    \+ ( declaration((Noted :- _), _, _), functor(Noted, Name, Arity) ),
    predicate_property(user:Fact, dynamic),
    \+ predicate_property(user:Fact, imported_from(_)),
    \+ predicate_property(user:Fact, number_of_clauses(0)),
    compound_name_arity(Head, Name, Arity),
    assertz(plain(Head)).

more_facts(In) :-
    repeat,
    read_term(In, Term, [module(user), term_position(Start)]),
    (   nonvar(Term),
        plain(Term)
    ->  assertz(user:Term),
        fail
    ;   !,
        set_stream_position(In, Start)
    ).

directive(Directive, Expansion) :-
    loads(Directive, Specs, How),
    findall(File, ( '$member'(Spec, Specs), own_file(Spec, File) ), Files),
    length(Specs, Count),
    length(Files, Count),
    !,
    findall(File, ( '$member'(File, Files), \+ consulted(File), assertz(consulted(File)) ), New),
    (   How == use_module
    ->  replace(modules(Files))
    ;   replace(files(New))
    ),
    findall((:- Goal), ( '$member'(File, New), Goal =.. [How, File] ), Expansion).
directive(Directive, []) :-
    option(aleph),
    example_block(Directive, Sign, End),
    !,
    prolog_load_context(stream, In),
    source_location(File, _),
    prolog_load_context(term_position, Start),
    terms(In, (:- End), Terms),
    assertz(block(Sign, Terms, File)),
    replace(File, Start, text(true)).
directive(Directive, (:- Noting)) :-
    option(aleph),
    split(Directive, Noting, Rest),
    Rest \== Directive,
    replace(text(Rest)).

loads([Spec|Specs], [Spec|Specs], consult) :-
    is_list(Specs).
loads(Directive, Specs, How) :-
    Directive =.. [Name, Argument],
    memberchk(Name-How, [ consult-consult, reconsult-consult, ensure_loaded-consult,
                          include-include, use_module-use_module ]),
    ( is_list(Argument) -> Specs = Argument ; Specs = [Argument] ).

own_file(Spec, File) :-
    ground(Spec),
    ( atomic(Spec) ; Spec = _/_ ),
    absolute_file_name(Spec, File, [file_type(prolog), access(read), file_errors(fail)]),
    !.

example_block(begin_in_pos, pos, end_in_pos).
example_block(begin_in_neg, neg, end_in_neg).

%   split(+Goal, -Noting, -Rest): Noting notes the declarations of Goal, and Rest is without them.

split(Goal, Goal, Goal) :-
    var(Goal),
    !.
split(Goal, Noting, Rest) :-
    Goal =.. [Control, A, B],
    memberchk(Control, [',', ;, ->, forall]),
    !,
    split(A, NotingA, RestA),
    split(B, NotingB, RestB),
    Noting =.. [Control, NotingA, NotingB],
    Rest =.. [Control, RestA, RestB].
split(Goal, sortal_source:note(Goal), true) :-
    functor(Goal, Name, Arity),
    aleph_directive(Name, Arity),
    !.
split(Goal, true, true) :-
    '$member'(Library, [use_module(library(aleph)), use_module(aleph), [aleph]]),
    Goal == Library,
    !.
split(Goal, Goal, Goal).

aleph_directive(Name, 2) :-
    memberchk(Name, [mode, modeh, modeb, determination, set, aleph_set]).
aleph_directive(Name, 1) :-
    memberchk(Name, [ lazy_evaluate, noset, abducible, commutative, symmetric, model,
                      positive_only, read_all, induce ]).
aleph_directive(Name, 0) :-
    memberchk(Name, [aleph, begin_bg, end_bg, aleph_read_all, induce]).

note(Declaration) :-
    source_location(File, Line),
    assertz(declaration(Declaration, File, Line)).

replace(Replacement) :-
    source_location(File, _),
    prolog_load_context(term_position, Start),
    replace(File, Start, Replacement).

replace(File, Position, Replacement) :-
    stream_position_data(char_count, Position, Start),
    prolog_load_context(stream, In),
    character_count(In, End),
    assertz(edit(File, Start, End, Replacement)).

%!  read_terms(+Text, -Terms, -Problems) is det.
%
%   True when Terms has a Line-Term for each term of Text, and Problems has a
%   [Line, Message, Start, End] for each stretch of it that has a syntax error.

read_terms(Text, Terms, Problems) :-
    setup_call_cleanup(open_string(Text, In), terms_and_problems(In, Terms, Problems), close(In)).

terms_and_problems(In, Terms, Problems) :-
    character_count(In, Start),
    catch(read_term(In, Term, [module(user), term_position(Position)]),
          error(syntax_error(What), stream(_, Line, _, _)),
          true),
    (   nonvar(What)
    ->  sortal_problems:message_text(error(syntax_error(What), _), Message),
        character_count(In, End),
        Problems = [[Line, Message, Start, End]|Others],
        terms_and_problems(In, Terms, Others)
    ;   Term == end_of_file
    ->  Terms = [],
        Problems = []
    ;   stream_position_data(line_count, Position, Line),
        Terms = [Line-Term|Rest],
        terms_and_problems(In, Rest, Problems)
    ).

%!  read_examples(+Text, -Terms, -Problems) is det.
%
%   As read_terms/3, with the answers of each rule for pos/1 or neg/1 after that rule.

read_examples(Text, Terms, Problems) :-
    read_terms(Text, Written, Problems),
    (   Problems == [],
        '$member'(_-Term, Written),
        example_rule(Term)
    ->  in_temporary_module(Module, true, sortal_source:answers(Written, Module, Terms))
    ;   Terms = Written
    ).

terms(In, Last, Terms) :-
    read_term(In, Term, [module(user), term_position(Position)]),
    (   ( Term == Last ; Term == end_of_file )
    ->  Terms = []
    ;   stream_position_data(line_count, Position, Line),
        Terms = [Line-Term|Rest],
        terms(In, Last, Rest)
    ).

example_rule(Term) :-
    ( subsumes_term((pos(_) :- _), Term) ; subsumes_term((neg(_) :- _), Term) ),
    !.

answers(Written, Module, Terms) :-
    forall(( '$member'(_-Clause, Written), Clause \= (:- _) ),
           ( sortal_sandbox:admitted(Module:Clause, Guarded), assertz(Guarded) )),
    findall(Line-Found,
            ( '$member'(Line-Term, Written),
              (   Found = Term
              ;   example_rule(Term),
                  Term = (Found :- Body),
                  sortal_sandbox:guarded(Module:Body, Goal),
                  call(Goal)
              )
            ),
            Terms).

:- multifile user:term_expansion/2.

user:term_expansion(Term, Expansion) :-
    nonvar(Term),
    prolog_load_context(module, user),
    expansion(Term, Expansion).
