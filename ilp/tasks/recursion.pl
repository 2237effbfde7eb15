:- module(sortal_recursion, []).
:- set_module(base(system)).
:- use_module(library(apply), [maplist/2, partition/4]).
:- use_module(library(lists), [append/2, list_to_set/2, member/2]).

/** <module> Programs of one base clause and one recursive clause, judged by running them

Each part of a clause is a list of goals, and all parts share their variables with one head and one
recursive call. A goal that two parts have is said once. Adding a test can only lose examples, so
tests are added only to programs that still prove every positive.
*/

%!  programs(+Parts, +Positives, +Negatives, +Limits, -Programs) is det.
%
%   Programs lists, the shortest first, [Base, Step] for pairs of clauses that prove all Positives
%   and refute all Negatives. Limits is limits(MaxBody-MaxVariables, Inferences, Trials).

programs(Parts, Positives, Negatives, limits(Form, Inferences, Trials), Programs) :-
    Parts = parts(_, _, Descents, BaseOuts, StepOuts, BaseTests, StepTests),
    Run = run(Parts, Form, Inferences, Trials, inf),
    findall(D, ( arg(D, Descents, _), terminates(Run, D, Positives) ), Terminating),
    findall(choice(D, BO, SO, 1, 1),
            ( member(D, Terminating), arg(BO, BaseOuts, _), arg(SO, StepOuts, _) ),
            Bare),
    surviving(Run, Bare, Positives, Skeletons),
    findall(choice(D, BO, SO, BT, 1),
            ( member(choice(D, BO, SO, _, _), Skeletons), arg(BT, BaseTests, _) ),
            Based),
    by_size(Run, Based, Ordered),
    findall(Size-Program,
            ( member(Choice, Ordered),
              trial(Run, Choice, Positives, [], _, _),
              Choice = choice(D, BO, SO, BT, _),
              arg(ST, StepTests, _),
              trial(Run, choice(D, BO, SO, BT, ST), Positives, Negatives, Size, Program),
              nb_setarg(5, Run, Size) ),
            Found),
    keysort(Found, Sorted),
    findall(Program, member(_-Program, Sorted), Programs).

surviving(Run, Choices, Positives, Survivors) :-
    by_size(Run, Choices, Ordered),
    findall(C, ( member(C, Ordered), trial(Run, C, Positives, [], _, _) ), Survivors).

by_size(Run, Choices, Ordered) :-
    findall(Size-C, ( member(C, Choices), program(Run, C, Size, _) ), Pairs),
    keysort(Pairs, Sorted),
    findall(C, member(_-C, Sorted), Ordered).

% The descent, followed for as long as it can be, comes to an end.
terminates(run(parts(Head, Call, Descents, _, _, _, _), _, Inferences, _, _), D, Examples) :-
    arg(D, Descents, Goals),
    \+ \+ ( clause_of(Head, [Goals, [Call]], _, Step),
            with_clauses([Step], maplist(outcome(Inferences, failed), Examples)) ).

trial(Run, Choice, [First|Positives], Negatives, Size, Program) :-
    Run = run(_, _, Inferences, Trials, Shortest),
    Trials > 0,
    findall(S-P, program(Run, Choice, S, P), [Size-Program]),
    Size < Shortest,
    Left is Trials - 1,
    nb_setarg(4, Run, Left),
    with_clauses(Program, ( outcome(Inferences, proved, First),
                            maplist(outcome(Inferences, failed), Negatives),
                            maplist(outcome(Inferences, proved), Positives) )).

program(run(Parts, MaxBody-MaxVariables, _, _, _), choice(D, BO, SO, BT, ST), Size, [Base, Step]) :-
    Parts = parts(Head, Call, Descents, BaseOuts, StepOuts, BaseTests, StepTests),
    arg(BO, BaseOuts, BaseOut), arg(BT, BaseTests, BaseTest),
    arg(D, Descents, Descent), arg(SO, StepOuts, StepOut), arg(ST, StepTests, StepTest),
    copy_term(Head-[BaseTest, BaseOut], BaseHead-BaseParts),
    clause_of(BaseHead, BaseParts, BaseSize, Base),
    clause_of(Head, [StepTest, Descent, [Call], StepOut], StepSize, Step),
    max(BaseSize, StepSize) =< MaxBody,
    forall(member(Clause, [Base, Step]),
           ( term_variables(Clause, Variables), length(Variables, N), N =< MaxVariables )),
    Size is BaseSize + StepSize.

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
    setup_call_cleanup(assertz(user:Clause, Ref), with_clauses(Clauses, Goal), erase(Ref)),
    !.

outcome(Inferences, Expected, Example) :-
    catch(call_with_inference_limit(truth(Example, Truth), Inferences, _), _, true),
    Truth == Expected.

truth(Example, proved) :- user:Example, !.
truth(_, failed).
