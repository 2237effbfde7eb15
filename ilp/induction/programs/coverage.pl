:- module(sortal_coverage,
          [ set_examples/2, example/2, positives/1, example_goal/1, run/3, calls/4, proof/3,
            coverage/6, steps/2 ]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).
:- use_module(interpreter).
:- use_module(language).

/** <module> What a program proves

A program is program(Clauses, Invented, Resolution), with its latest clause first. Examples are
numbered from 0, the positives first, and those of each label are in order of size.
*/

most_goals(2000).  % That one example may call, or that one proof may have.
costly_run(10_000).  % Inferences.

%!  set_examples(+Positives, +Negatives) is det.
%!  example(+Index, -Example) is det.
%!  positives(-Goals) is det.
%!  example_goal(-Goal) is nondet.

set_examples(Positives, Negatives) :-
    nb_setval(sortal_examples, Positives-Negatives).

example(Index, Example) :-
    nb_getval(sortal_examples, Positives-Negatives),
    '$append'(Positives, Negatives, Examples),
    length(Before, Index),
    '$append'(Before, [Example|_], Examples).

example_goal(Goal) :-
    nb_getval(sortal_examples, Positives-Negatives),
    ( '$member'(example(Goal, _, _, _), Positives) ; '$member'(example(Goal, _, _, _), Negatives) ).

positives(Goals) :-
    nb_getval(sortal_examples, Positives-_),
    findall(Goal, '$member'(example(Goal, _, _, _), Positives), Goals).

% Clauses without a learned literal come first, and then the older ones.
load(Clauses, Resolution) :-
    rules(Clauses, 0, [], Bases, [], Others),
    '$append'(Bases, Others, Rules),
    load_program(Rules, Resolution).

rules([], _, Bases, Bases, Others, Others).
rules([clause(Head, _, Body, _)|Clauses], Number, Bases0, Bases, Others0, Others) :-
    term_variables(Head-Body, Variables),
    steps(Body, Steps),
    Rule = rule(Number, Head, Variables, Steps),
    Next is Number + 1,
    (   memberchk(learned(_), Steps)
    ->  rules(Clauses, Next, Bases0, Bases, [Rule|Others0], Others)
    ;   rules(Clauses, Next, [Rule|Bases0], Bases, Others0, Others)
    ).

steps([], []).
steps([literal(_, _, Step, _, _)|Body], [Step|Steps]) :-
    steps(Body, Steps).

%!  run(+Program, +Example, -Outcome) is det.
%!  calls(+Program, +Example, -Outcome, -Calls) is semidet.
%!  proof(+Program, +Example, -Instances) is semidet.
%
%   As outcome/4, called_goals/5 and proof_instances/4, but with tabling where it is needed.

run(program(Clauses, _, Resolution), Example, Outcome) :-
    load(Clauses, Resolution),
    outcome(Example, Resolution, _, First),
    (   needs_tabling(Resolution, First)
    ->  run(program(Clauses, _, tabled), Example, Outcome)
    ;   Outcome = First
    ).

calls(program(Clauses, _, Resolution), Example, Outcome, Calls) :-
    load(Clauses, Resolution),
    most_goals(Most),
    called_goals(Example, Resolution, Most, First, Called),
    (   needs_tabling(Resolution, First)
    ->  calls(program(Clauses, _, tabled), Example, Outcome, Calls)
    ;   Outcome = First,
        ( Called == many -> note_incomplete('a program made too many calls'), fail ; true ),
        Calls = Called
    ).

proof(program(Clauses, _, Resolution), Example, Instances) :-
    load(Clauses, Resolution),
    most_goals(Most),
    proof_instances(Example, Resolution, Most, Instances).

needs_tabling(plain, repeats).
needs_tabling(plain, stuck) :-
    setting(finite, true).

%!  coverage(+Clauses, +Resolution0, +Kept-Before, +Misses-CanGrow, -Resolution, -Text) is semidet.
%
%   Text has 1 for each example that is proved, 0 for each that fails, ? from the first of a label
%   that does not finish, and a full stop for each that was not needed. An example is not run if its
%   code in Before is Kept. It fails if over Misses positives are missed and CanGrow is false.

coverage(Clauses, Resolution0, Unchanged, Misses-CanGrow, Resolution, Coverage) :-
    nb_getval(sortal_examples, Positives-Negatives),
    load(Clauses, Resolution0),
    costly_run(Costly),
    ( CanGrow == true -> Patience = Costly ; Patience = -1 ),
    outcomes(Positives, Unchanged, Later, Resolution0, 0'0-Misses-Patience, Codes, Rest, First),
    \+ ( First == too_many, CanGrow == false ),
    (   needs_tabling(Resolution0, First)
    ->  Ending = First
    ;   outcomes(Negatives, Later, _, Resolution0, 0'1-Misses-Costly, Rest, [], Ending)
    ),
    (   needs_tabling(Resolution0, Ending)
    ->  coverage(Clauses, tabled, Unchanged, Misses-CanGrow, Resolution, Coverage)
    ;   Resolution = Resolution0,
        string_codes(Coverage, Codes)
    ).

% The examples are in order of size, so none is tried after one that does not finish. Nor is any
% once the run has been costly and has made more than Most errors, since it is not the answer.
% Error is the code that is an error for this label, and Inferences is what counts as costly.
outcomes(Examples, Unchanged, Later, Resolution, Error-Most-Inferences, Codes, Rest, Ending) :-
    statistics(inferences, Now),
    Costly is Now + Inferences,
    codes(Examples, Unchanged, Later, run(Resolution, Error, Costly), Most, Codes, Rest, Ending).

codes([], Unchanged, Unchanged, _, _, Codes, Codes, Ending) :-
    ( var(Ending) -> Ending = finished ; true ).
codes([Example|Examples], Kept-[Before|Later], Unchanged, Run, Most0, [Code|Codes], Rest, Ending) :-
    Run = run(Resolution, Error, Costly),
    (   Before == Kept
    ->  Code = Before
    ;   nonvar(Ending)
    ->  ( Ending == too_many -> Code = 0'. ; Code = 0'? )
    ;   Most0 < 0, statistics(inferences, Now), Now > Costly
    ->  Code = 0'., Ending = too_many
    ;   outcome(Example, Resolution, _, Outcome),
        ( code(Outcome, Code) -> true ; Code = 0'?, Ending = Outcome )
    ),
    ( Code == Error -> Most is Most0 - 1 ; Most = Most0 ),
    codes(Examples, Kept-Later, Unchanged, Run, Most, Codes, Rest, Ending).

code(proved, 0'1).
code(failed, 0'0).
