:- module(sortal_loader, [load_source/2]).
:- set_module(base(system)).
:- use_module(database).
:- use_module(problems).
:- use_module(wire).

/** <module> Loading programs

SWI-Prolog's own loader does the work, so directives mean what they do in plain swipl. Three hooks
watch it term by term: the first error ends the load, each predicate is declared before its first
clause, and the text of every file outside the library comes from Python.
*/

:- dynamic loading/0, failure/1, ignored/2.

%!  load_source(+Source, +Text) is det.
%
%   Load Text as the file Source, in place of what an earlier load of Source gave.

load_source(Source, Text) :-
    setup_call_cleanup(
        ( text_stream(Source, Text, In), assertz(loading) ),
        catch(load_files(user:Source, [stream(In), silent(true)]), Error, heard(error, Error)),
        ( retractall(loading), nb_delete(sortal_place), close(In, [force(true)]) )),
    abolish_all_tables,
    (   retract(failure(Problem))
    ->  throw(sortal_problem(Problem))
    ;   true
    ).

text_stream(File, Text, In) :-
    open_string(Text, In),
    set_stream(In, file_name(File)).

in_library(File) :-
    current_prolog_flag(home, Home),
    atom_concat(Home, /, Prefix),
    sub_atom(File, 0, _, _, Prefix).

warn(Message) :-
    source_place(File, Line),
    send(warning(Message, File, Line)).

watched(_, []) :-
    failure(_),
    !.
watched((:- Directive), []) :-
    subsumes_term(encoding(_), Directive),
    !.
watched(Clause, []) :-
    prolog_load_context(module, user),
    \+ memberchk(Clause, [begin_of_file, end_of_file]),
    clause_predicate(Clause, Name, Arity),
    catch(( declare(Name, Arity), fail ), sortal(Message), ignore_clause(Name, Arity, Message)).

ignore_clause(Name, Arity, _) :-
    ignored(Name, Arity),
    !.
ignore_clause(Name, Arity, Message) :-
    Name \== ',',
    !,
    assertz(ignored(Name, Arity)),
    atom_concat(Message, ', so its clauses are ignored, as in plain swipl', Warning),
    warn(Warning).
ignore_clause(_, _, _) :-
    heard(error, sortal('a clause starts with several goals: is there a full stop for a comma?')).

heard(error, Message) :-
    (   failure(_)
    ->  true
    ;   problem(Message, Problem),
        assertz(failure(Problem))
    ).
heard(warning, Message) :-
    (   ( failure(_) ; style_warning(Message) )
    ->  true
    ;   Message = error(_, _)
    ->  heard(error, Message)
    ;   message_text(Message, Text),
        warn(Text)
    ).

style_warning(singletons(_, _)).
style_warning(multitons(_, _)).
style_warning(compiler_warnings(_, _)).
style_warning(discontiguous(_, _, _)).
style_warning(ignored_weak_import(_, Module:_)) :-
    module_property(Module, class(library)).

:- multifile user:message_hook/3, prolog:open_source_hook/3, system:term_expansion/2.

user:message_hook(Message, Kind, _) :-
    loading,
    heard(Kind, Message).

prolog:open_source_hook(File, In, _) :-
    loading,
    \+ in_library(File),
    (   findall(Open, stream_property(Open, file_name(File)), [_, _|_])
    ->  refuse('a file includes itself')
    ;   send(need(File)),
        receive(Text),
        text_stream(File, Text, In)
    ).

system:term_expansion(Term, Expansion) :-
    loading,
    source_location(File, Line),
    \+ in_library(File),
    nb_setval(sortal_place, File:Line),
    nonvar(Term),
    watched(Term, Expansion).
