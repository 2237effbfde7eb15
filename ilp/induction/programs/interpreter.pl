:- module(sortal_interpreter,
          [ set_given/1, load_program/2, outcome/4, called_goals/5, proof_instances/4, bounded/3 ]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).

/** <module> Running a candidate program without asserting it

A rule is rule(Number, Head, Variables, Steps). A step is a goal of the background, or learned(Goal)
for a predicate that the rules define. A program's resolution is `plain`, as in Prolog, or `tabled`.

An example is example(Goal, Depth, Cells, Inferences). The last three limit the nesting of plain
calls, the size of what the example adds to the tables, and the work.
*/

:- dynamic given/1.
:- table tabled/1, tabled(_, first).

%!  set_given(+Targets) is det.
%
%   Make every program include the clauses that the background has for Targets, a list of goals.

set_given(Targets) :-
    retractall(given(_)),
    findall(rule(given, Head, [], Steps),
            ( '$member'(Target, Targets), copy_term(Target, Head), given(Head, Targets, Steps) ),
            Rules),
    assertz(given(Rules)).

% Prolog runs these clauses. One that calls a target is interpreted too, to reach the new clauses.
given(Head, _, [user:Head]) :-
    \+ \+ clause(user:Head, _).
given(Head, Targets, Steps) :-
    clause(user:Head, Body),
    phrase(given_steps(Body, Targets), Steps),
    memberchk(learned(_), Steps),
    \+ memberchk(user:!, Steps).

given_steps((A, B), Targets) --> !, given_steps(A, Targets), given_steps(B, Targets).
given_steps(Goal, Targets) --> { \+ \+ memberchk(Goal, Targets) }, !, [learned(Goal)].
given_steps(Goal, _) --> [user:Goal].

%!  load_program(+Rules, +Resolution) is det.
%
%   Until backtracking, the other predicates of this module run these rules.

load_program(Rules, Resolution) :-
    given(Given),
    '$append'(Given, Rules, All),
    b_setval(sortal_rules, All),
    ( Resolution == tabled -> abolish_module_tables(sortal_interpreter) ; true ).

%!  outcome(+Example, +Resolution, -Proof, -Outcome) is det.
%
%   Outcome is `proved` or `failed`. A run that does not finish gives `repeats` if it met a goal
%   again, so that tabling is likely to help, and otherwise `stuck`.

outcome(Example, Resolution, Proof, Outcome) :-
    outcome(Example, Resolution, quiet, Proof, Outcome).

outcome(example(Goal, Depth, Cells, Inferences), Resolution, Watch, Proof, Outcome) :-
    (   Resolution == plain
    ->  b_getval(sortal_rules, Rules),
        bounded(prove(plain(Depth, [], Rules, Watch), Goal, Proof), Inferences, Result)
    ;   % An inference limit that falls inside the tabling engine can damage it. So this one is
        % high, and is for a background that loops. The cells bound the tables.
        b_setval(sortal_watch, Watch),
        nb_setval(sortal_cells, Cells),
        Limit is 50 * Inferences + 100 * Cells,
        bounded(prove(Resolution, Goal, Proof), Limit, Result)
    ),
    result_outcome(Result, Outcome).

result_outcome(true, proved).
result_outcome(false, failed).
result_outcome(limit, stuck).
result_outcome(threw(Ball), Outcome) :-
    ( Ball == sortal_repeats -> Outcome = repeats ; Outcome = stuck ).

%!  bounded(:Goal, +Inferences, -Result) is det.
%
%   Result is `true` for the first answer of Goal, `false`, `limit` or threw(Ball).

:- meta_predicate bounded(0, +, -).

bounded(Goal, Inferences, Result) :-
    (   catch(call_with_inference_limit(Goal, Inferences, Ending), Ball, true)
    ->  (   nonvar(Ball)
        ->  Result = threw(Ball)
        ;   Ending == inference_limit_exceeded
        ->  Result = limit
        ;   Result = true
        )
    ;   Result = false
    ).

prove(plain(Depth, Above, Rules, Watch), Goal, Proof) :-
    (   Depth > 0
    ->  Less is Depth - 1,
        resolve(Goal, Rules, Watch, plain(Less, [Goal|Above], Rules, Watch), Proof)
    ;   '$member'(Ancestor, Above),
        Ancestor =@= Goal
    ->  throw(sortal_repeats)
    ;   throw(sortal_too_deep)
    ).
prove(tabled, Goal, _) :-
    tabled(Goal).
prove(tabled_with_proof, Goal, Proof) :-
    tabled(Goal, Proof).

tabled(Goal) :-
    resolve_tabled(Goal, tabled, _).

tabled(Goal, Proof) :-
    resolve_tabled(Goal, tabled_with_proof, Proof).

resolve_tabled(Goal, Run, Proof) :-
    b_getval(sortal_rules, Rules),
    b_getval(sortal_watch, Watch),
    count_cells(Goal),
    resolve(Goal, Rules, Watch, Run, Proof),
    count_cells(Goal).

count_cells(Goal) :-
    nb_getval(sortal_cells, Before),
    '$term_size'(Goal, _, Size),
    Left is Before - Size,
    ( Left > 0 -> nb_setval(sortal_cells, Left) ; throw(sortal_too_large) ).

resolve(Goal, Rules, Watch, Run, proof(Number, Variables, Proofs)) :-
    ( Watch == quiet -> true ; recordz(sortal_called, Goal) ),
    '$member'(Rule, Rules),
    copy_term(Rule, rule(Number, Goal, Variables, Steps)),
    steps(Steps, Run, Proofs).

steps([], _, []).
steps([Step|Steps], Run, Proofs) :-
    (   Step = learned(Goal)
    ->  Proofs = [Proof|Rest],
        prove(Run, Goal, Proof)
    ;   Proofs = Rest,
        call(Step)
    ),
    steps(Steps, Run, Rest).

%!  called_goals(+Example, +Resolution, +Most, -Outcome, -Goals) is det.
%
%   If the example fails, Goals are the calls of learned predicates that it makes. It is `many` if
%   more than Most differ.

called_goals(Example, Resolution, Most, Outcome, Goals) :-
    outcome(Example, Resolution, watched, _, Outcome),
    trie_new(Seen),
    findall(Goal,
            ( recorded(sortal_called, Goal, Record),
              erase(Record),
              Outcome == failed,
              trie_insert(Seen, Goal) ),
            Called),
    trie_destroy(Seen),
    length(Called, Count),
    ( Count > Most -> Goals = many ; Goals = Called ).

%!  proof_instances(+Example, +Resolution, +Most, -Instances) is semidet.
%
%   Instances has Number-Values for each use of a rule in one proof, if no more than Most differ.

proof_instances(Example, Resolution, Most, Instances) :-
    ( Resolution == tabled -> How = tabled_with_proof ; How = plain ),
    outcome(Example, How, Proof, proved),
    findall(Instance, instance_in(Proof, Instance), All),
    sort(All, Instances),
    length(Instances, Count),
    Count =< Most.

instance_in(proof(Number, Values, _), Number-Values) :-
    Number \== given.
instance_in(proof(_, _, Proofs), Instance) :-
    '$member'(Proof, Proofs),
    instance_in(Proof, Instance).
