:- module(sortal_loader, [load_source/2, load_support/1, watch_sandboxed/0]).
:- set_module(base(system)).
:- use_module(database).
:- use_module(directives).
:- use_module(policy).
:- use_module(problems).
:- use_module(sandbox).
:- use_module(wire).

/** <module> Loading programs

SWI-Prolog's own loader does the work, so directives mean what they do in plain swipl. Three hooks
watch it term by term: the first error ends the load, each predicate is declared before its first
clause, and the text of every file outside the library comes from Python.
*/

:- dynamic loading/0, failure/1, ignored/2, suspect/3.

%!  load_source(+Source, +Text) is det.
%
%   Load Text as the file Source, in place of what an earlier load of Source gave.

load_source(Source, _) :-
    sandboxed,
    absolute_file_name(Source, File),
    ( in_library(Source) ; in_library(File) ),
    !,
    refuse('the sandbox does not allow a program to stand in the library').
load_source(Source, Text) :-
    setup_call_cleanup(
        ( text_stream(Source, Text, In), assertz(loading) ),
        catch(load_files(user:Source, [stream(In), silent(true)]), Error, heard(error, Error)),
        ( retractall(loading), nb_delete(sortal_place), close(In, [force(true)]) )),
    abolish_all_tables,
    (   retract(failure(Problem))
    ->  throw(sortal_problem(Problem))
    ;   forall(retract(suspect(Goal, File, Line)), still_unsafe(Goal, File, Line))
    ).

still_unsafe(Goal, File, Line) :-
    catch(refuse_unsafe(Goal), sortal(Message),
          throw(sortal_problem(problem(error, Message, File, Line)))).

%!  load_support(+File) is det.
%
%   Load one of Sortal's own modules, which the sandbox trusts.

load_support(File) :-
    use_module(user:File, []),
    module_property(Module, file(File)),
    trust(Module).

%!  watch_sandboxed is det.
%
%   Guard each term before the system expands it, and each condition of `:- if` before it runs.

watch_sandboxed :-
    asserta((system:term_expansion(Term, _, Guarded, _) :- guarded_term(Term, Guarded))),
    current_predicate('$expand':'$eval_if'/1),
    '$wrap_predicate'('$expand':'$eval_if'(Goal), sortal, _, Trusted,
                      sortal_loader:condition(Goal, Trusted)).

condition(Goal, Trusted) :-
    (   users_term(_, _)
    ->  prolog_load_context(module, Module),
        checked(Module:Goal)
    ;   Trusted
    ).

% It fails for a term that is safe as it stands, which leaves that term to the other hooks.
guarded_term(Term, Expansion) :-
    Term \== [],
    users_term(File, Line),
    nb_setval(sortal_place, File:Line),
    prolog_load_context(module, Module),
    (   \+ failure(_),
        catch(guard_source(Term, Module, Guarded, Unsafe, []), Error, ( heard(error, Error), fail ))
    ->  forall('$member'(Goal, Unsafe), assertz(suspect(Goal, File, Line))),
        Guarded \== Term,
        ( watched(Guarded, Expansion) -> true ; Expansion = Guarded )
    ;   heard(error, sortal('the sandbox does not allow this term')),
        Expansion = []
    ).

users_term(File, Line) :-
    loading,
    source_location(File, Line),
    \+ in_library(File).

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
    ;   source_place(From, Line),
        send(need(File, From, Line)),
        receive(Text),
        text_stream(File, Text, In)
    ).

system:term_expansion(Term, Expansion) :-
    users_term(File, Line),
    nb_setval(sortal_place, File:Line),
    nonvar(Term),
    watched(Term, Expansion).
