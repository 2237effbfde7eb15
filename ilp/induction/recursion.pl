:- module(sortal_recursion, [programs/6]).
:- set_module(base(system)).
:- use_module(library(apply), [include/3, maplist/2, maplist/3, maplist/4, partition/4]).
:- use_module(library(lists), [append/2, append/3, list_to_set/2, member/2, sum_list/2]).

/** <module> Recursive programs put together from parts, and judged by running them

Each part of a clause is a list of goals, and all parts share their variables with one head and one
recursive call. A goal that two parts have appears once. A plan is a list of base(Output, Test) and
step(Descent, Output, Test), with the number of each part. Test 1 is empty. Adding a test can only
lose examples, so tests are added only to plans that still prove enough positives.
*/

%!  programs(+Shape, +Parts, +Positives, +Negatives, +Limits, -Programs) is det.
%
%   Programs lists programs that fit the examples, the best first. Shape is `one_step`, `two_steps`
%   or `bases`. Limits is limits(MaxBody-MaxVariables, Inferences, Work-Seconds, Slack):
%   Inferences is for an example, Work is inferences in all, and Slack is the share of the examples
%   of each label that may be wrong.

programs(Shape, Parts, GivenPositives, GivenNegatives, Limits, Programs) :-
    sortal_sandbox:guarded_all(GivenPositives, Positives),
    sortal_sandbox:guarded_all(GivenNegatives, Negatives),
    Limits = limits(Form, Inferences, Work-Seconds, Slack),
    statistics(inferences, Done),
    get_time(Now),
    Last is Done + Work,
    Deadline is Now + Seconds,
    Run = run(Parts, Form, Inferences, Last-Deadline, inf, Slack),
    Parts = parts(_, _, Descents, _, _, _, _),
    findall(D, ( arg(D, Descents, _), terminates(Run, D, Positives) ), Terminating),
    findall(Plan, skeleton(Shape, Parts, Terminating, Plan), Plans),
    findall(Size-Plan, ( member(Plan, Plans), program(Run, Plan, Size, _) ), Sized),
    keysort(Sized, Ordered),
    findall(Cost-Program,
            ( member(_-Skeleton, Ordered),
              trial(Run, Skeleton, Positives, [], _, _),
              tested(Shape, Run, Skeleton, Positives, Negatives, Plan),
              trial(Run, Plan, Positives, Negatives, Cost, Program),
              nb_setarg(5, Run, Cost) ),
            Found),
    keysort(Found, Sorted),
    findall(Program, member(_-Program, Sorted), Programs).

skeleton(Shape, parts(_, _, _, BaseOuts, StepOuts, _, _), Descents, [base(BO, 1)|Steps]) :-
    member(D, Descents),
    arg(BO, BaseOuts, _),
    arg(SO, StepOuts, _),
    (   Shape \== two_steps
    ->  Steps = [step(D, SO, 1)]
    ;   Steps = [step(D, SO, 1), step(D2, SO2, 1)],
        (   D2 = D, arg(SO2, StepOuts, _), SO2 > SO
        ;   SO2 = SO, member(D2, Descents), D2 > D
        )
    ).

tested(bases, Run, [base(BO, _), Step], Positives, Negatives, Plan) :-
    !,
    Run = run(parts(_, _, _, _, _, Tests, _), _, _, _, _, _),
    findall(Left-base(BO, BT),
            ( arg(BT, Tests, _),
              trial(Run, [base(BO, BT), Step], [], Negatives, _, Program),
              unproved(Run, Program, Positives, Missed),
              length(Missed, Left) ),
            Consistent),
    keysort(Consistent, Ordered),
    covering(Ordered, Run, Step, Positives, Plan).
tested(_, Run, Skeleton, Positives, _, Plan) :-
    with_tests(Skeleton, [], Run, Positives, Plan).

covering(_, _, Step, [], [Step]) :- !.
covering([_-Base|Bases], Run, Step, Positives, Plan) :-
    program(Run, [Base, Step], _, Program),
    unproved(Run, Program, Positives, Missed),
    ( Missed == Positives -> Plan = Rest ; Plan = [Base|Rest] ),
    covering(Bases, Run, Step, Missed, Rest).

unproved(run(_, _, Inferences, _, _, _), Program, Examples, Missed) :-
    with_clauses(Program, include(differs(Inferences, proved), Examples, Missed)).

with_tests([Bare|Later], Earlier, Run, Positives, Plan) :-
    with_test(Run, Bare, Tested),
    append(Earlier, [Tested], Done),
    (   Later == []
    ->  Plan = Done
    ;   append(Done, Later, Partial),
        trial(Run, Partial, Positives, [], _, _),
        with_tests(Later, Done, Run, Positives, Plan)
    ).

with_test(run(parts(_, _, _, _, _, Tests, _), _, _, _, _, _), base(O, _), base(O, T)) :-
    arg(T, Tests, _).
with_test(run(parts(_, _, _, _, _, _, Tests), _, _, _, _, _), step(D, O, _), step(D, O, T)) :-
    arg(T, Tests, _).

% Repeating the descent terminates on every example.
terminates(run(parts(Head, Call, Descents, _, _, _, _), _, Inferences, _, _, _), D, Examples) :-
    arg(D, Descents, Goals),
    \+ \+ ( clause_of(Head, [Goals, [Call]], _, Step),
            with_clauses([Step], errors(Examples, Inferences, failed, 0, _)) ).

% The plan is within the slack and beats the best so far. An error costs two literals.
trial(Run, Plan, Positives, Negatives, Cost, Program) :-
    Run = run(_, _, Inferences, Last-Deadline, Best, Slack),
    statistics(inferences, Done),
    Done < Last,
    get_time(Now),
    Now < Deadline,
    program(Run, Plan, Size, Program),
    Size < Best,
    maplist(allowance(Slack), [Positives, Negatives], [MayMiss, MayCover]),
    with_clauses(Program, ( errors(Negatives, Inferences, failed, MayCover, Wrong),
                            errors(Positives, Inferences, proved, MayMiss, Missed) )),
    Cost is Size + 2 * (Missed + Wrong),
    Cost < Best.

allowance(Slack, Examples, Most) :-
    length(Examples, Count),
    Most is floor(Slack * Count).

program(run(Parts, Form, _, _, _, _), Plan, Size, Program) :-
    maplist(planned(Parts, Form), Plan, Sizes, Program),
    sum_list(Sizes, Size).

planned(Parts, MaxBody-MaxVariables, Choice, Size, Clause) :-
    chosen(Choice, Parts, Chosen),
    copy_term(Chosen, Head-Goals),
    clause_of(Head, Goals, Size, Clause),
    Size =< MaxBody,
    term_variables(Clause, Variables),
    length(Variables, Count),
    Count =< MaxVariables.

chosen(base(O, T), parts(Head, _, _, Outs, _, Tests, _), Head-[Test, Out]) :-
    arg(O, Outs, Out), arg(T, Tests, Test).
chosen(step(D, O, T), parts(Head, Call, Descents, _, Outs, _, Tests), Head-Goals) :-
    arg(D, Descents, Descent), arg(O, Outs, Out), arg(T, Tests, Test),
    Goals = [Test, Descent, [Call], Out].

clause_of(Head, Parts, Size, (Head :- Body)) :-
    append(Parts, All),
    partition(equation, All, Equations, Goals),
    maplist(call, Equations),
    list_to_set(Goals, Distinct),
    length(Distinct, Size),
    conjunction(Distinct, Body).

equation(A = B) :- var(A), var(B).

conjunction([], true).
conjunction([Goal], Goal) :- !.
conjunction([Goal|Goals], (Goal, Rest)) :- conjunction(Goals, Rest).

with_clauses([], Goal) :-
    once(Goal).
with_clauses([Clause|Clauses], Goal) :-
    sortal_sandbox:admitted(user:Clause, Guarded),
    setup_call_cleanup(assertz(Guarded, Ref), with_clauses(Clauses, Goal), erase(Ref)),
    !.

% No more than Most examples have the other outcome, and every one finishes.
errors([], _, _, _, 0).
errors([Example|Examples], Inferences, Expected, Most, Errors) :-
    outcome(Inferences, Example, Truth),
    nonvar(Truth),
    ( Truth == Expected -> Own = 0 ; Own = 1 ),
    Left is Most - Own,
    Left >= 0,
    errors(Examples, Inferences, Expected, Left, Others),
    Errors is Own + Others.

differs(Inferences, Expected, Example) :-
    outcome(Inferences, Example, Truth),
    Truth \== Expected.

outcome(Inferences, Example, Truth) :-
    catch(call_with_inference_limit(truth(Example, Truth), Inferences, _), _, true),
    !.

truth(Example, proved) :- user:Example, !.
truth(_, failed).
