:- module(sortal_solver, [query/6, solve_each/3]).
:- set_module(base(system)).
:- use_module(problems).
:- use_module(sandbox).
:- use_module(wire).
:- autoload(library(sandbox), [safe_goal/1]).

/** <module> Running goals under limits

The result of a goal is outcome(Answers, Ending). Ending is `done` if nothing that was asked for is
missing, and otherwise `inferences`, `answers` or a problem/4.

Limits is limits(Inferences, Answers, First): it is an error to pass Answers, but not to stop at
First.
*/

%!  query(+Goal, +Bindings, +Trust, +Limits, -Names, -Outcome) is det.

query(Goal, Bindings, Trust, Limits, Names, Outcome) :-
    shown(Bindings, Names, Values),
    (   Trust == sandboxed, \+ sandboxed
    ->  safe_goal(user:Goal)
    ;   true
    ),
    guarded(user:Goal, Guarded),
    outcome(Guarded, Values, Limits, Outcome).

shown([], [], []).
shown([Name = _|Bindings], Names, Values) :-
    sub_atom(Name, 0, _, _, '_'),
    !,
    shown(Bindings, Names, Values).
shown([Name = Value|Bindings], [Name|Names], [Value|Values]) :-
    shown(Bindings, Names, Values).

%!  solve_each(+Call, +Limits, +Rows) is det.
%
%   Send the outcome of each row as soon as it is known, so that a kill loses only one.

solve_each(call(Goal, Inputs, Outputs), Limits, Rows) :-
    guarded(user:Goal, Guarded),
    forall('$member'(Row, Rows), solve_row(Guarded, Inputs, Row, Outputs, Limits)).

solve_row(Goal, Inputs, Row, Outputs, Limits) :-
    (   Inputs = Row
    ->  outcome(Goal, Outputs, Limits, Outcome)
    ;   Outcome = outcome([], done)
    ),
    catch(send(Outcome), Error, ( problem(Error, Problem), send(outcome([], Problem)) )).

outcome(Goal, Template, Limits, outcome(Answers, Ending)) :-
    inferences(Start),
    State = state(0, done, Start),
    findall(Answer,
            catch(answer(Goal, Template, Limits, State, Answer), Error, failed(Error, State)),
            Answers),
    arg(2, State, Ending).

failed(Error, State) :-
    problem(Error, Problem),
    nb_setarg(2, State, Problem),
    fail.

% A catch-all in the program can swallow the signal of the limit, so the count is checked as well,
% after each answer and after the last.
answer(Goal, Template, limits(Inferences, Most, First), State, Answer) :-
    b_setval(sortal_solving, true),
    (   call_with_inference_limit(Goal, Inferences, Result)
    ;   Result = exhausted
    ),
    State = state(Found, _, Start),
    inferences(Now),
    (   ( Result == inference_limit_exceeded ; Now - Start > Inferences )
    ->  !,
        nb_setarg(2, State, inferences),
        fail
    ;   Result == exhausted
    ->  fail
    ;   Found == Most
    ->  !,
        nb_setarg(2, State, answers),
        fail
    ;   succ(Found, Count),
        nb_setarg(1, State, Count),
        portable(Template, Answer),
        ( Count == First -> ! ; true )
    ).

% An inference limit that falls in the middle of autoloading leaves the library broken for good.
% So another thread, which has no limit, does the loading, and the goal is not charged for it.

:- multifile user:exception/3.

user:exception(Kind, Predicate, retry) :-
    Kind == undefined_predicate,
    nb_current(sortal_solving, true),
    ground(Predicate),
    strip_module(user:Predicate, Module, Name/Arity),
    functor(Head, Name, Arity),
    statistics(inferences, Before),
    thread_create(predicate_property(Module:Head, defined), Thread),
    thread_join(Thread, Status),
    statistics(inferences, After),
    flag(sortal_uncharged, Uncharged, Uncharged + After - Before),
    Status == true.

inferences(Count) :-
    statistics(inferences, All),
    get_flag(sortal_uncharged, Uncharged),
    Count is All - Uncharged.
