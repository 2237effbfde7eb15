:- module(sortal_revising, [instead/2, blame/4, noted/3, note/1]).
:- set_module(base(system)).
:- autoload(library(lists), [append/3, member/2]).
:- autoload(library(solution_sequences), [limit/2]).

/** <module> Proofs and near-proofs of a theory that is loaded in `user`

A fault is [Name, Arity, Clause, Literal, Direction, Numbers]. Literal 0 is the clause itself, the
direction is `more` or `less`, and Numbers are the values of the literal's arguments.
*/

:- dynamic revisable/2, seen/1.

%!  instead(+Definitions, +Goal) is semidet.
%
%   True when Goal holds while each [Name, Arity, Clauses] replaces that predicate's clauses.

instead(Definitions, Goal) :-
    snapshot(( forall(member(Definition, Definitions), define(Definition)),
               abolish_all_tables,
               sortal_sandbox:guarded(sortal_revising:Goal, Guarded),
               once(Guarded)
             )).

define([Name, Arity, Clauses]) :-
    functor(Head, Name, Arity),
    sortal_sandbox:definable(Head),
    retractall(user:Head),
    forall(member(Clause, Clauses),
           ( sortal_sandbox:admitted(user:Clause, Guarded), assertz(Guarded) )).

%!  noted(+Examples, +Inferences, -Notes) is det.
%
%   True when Notes has, for each example, the ground terms that its proof passes to note/1.

noted(Given, Inferences, Notes) :-
    sortal_sandbox:guarded_all(Given, Examples),
    findall(Terms,
            ( member(Example, Examples),
              ignore(bounded(user:Example, Inferences)),
              findall(Term, retract(seen(Term)), All),
              sort(All, Terms)
            ),
            Notes).

note(Term) :-
    ( ground(Term) -> assertz(seen(Term)) ; true ).

bounded(Goal, Inferences) :-
    catch(call_with_inference_limit(Goal, Inferences, Result), _, fail),
    Result \== inference_limit_exceeded.

%!  blame(+Predicates, +Examples, +Inferences, -Blames) is det.
%
%   True when Blames has a list of lists of faults for each [Sign, Goal] of Examples: the
%   near-proofs of a positive one, with the fewest faults first, and the proofs of a negative one.

blame(Predicates, Examples, Inferences, Blames) :-
    retractall(revisable(_, _)),
    forall(( member([Name, Arity], Predicates), atom(Name), sortal_database:declared(Name, Arity) ),
           assertz(revisable(Name, Arity))),
    findall(Found, ( member(Example, Examples), explanations(Example, Inferences, Found) ), Blames).

explanations([Sign, Goal], Inferences, Found) :-
    forall(( Sign == positive -> between(1, 3, Budget) ; Budget = 0 ),
           ignore(bounded(forall(limit(400, explained(Budget, Goal, Faults)), note(Faults)),
                          Inferences))),
    findall(Faults, retract(seen(Faults)), All),
    sort(All, Found).

explained(0, Goal, Faults) :-
    proof(Goal, 0, Faults, []).
explained(Budget, Goal, Faults) :-
    Budget > 0,
    near(Goal, 0, Budget, 0, Faults, []).

% Each clause of a revisable goal, with its place.
rule(Goal, Depth, at(Name, Arity, Number), Literals) :-
    Depth < 30,
    callable(Goal),
    functor(Goal, Name, Arity),
    revisable(Name, Arity),
    clause(user:Goal, Body, Reference),
    nth_clause(_, Number, Reference),
    ( Body == true -> Literals = [] ; conjuncts(Body, Literals, []) ).

conjuncts(Body) -->
    ( { nonvar(Body), Body = (A, B) } -> conjuncts(A), conjuncts(B) ; [Body] ).

holds(Goal) :-
    ( ground(Goal) -> once(safely(Goal)) ; safely(Goal) ).

safely(Goal) :-
    catch(user:Goal, error(_, _), fail).

fault(at(Name, Arity, Clause), Number, Direction, Literal) -->
    { findall(N, ( sub_number(Literal, N) ), All), sort(All, Numbers) },
    [[Name, Arity, Clause, Number, Direction, Numbers]].

sub_number(Term, Term) :-
    ( integer(Term) ; float(Term) ), !.
sub_number(Term, Number) :-
    compound(Term), \+ is_list(Term), arg(_, Term, Argument), sub_number(Argument, Number).

denied(Literal, Goal) :-
    nonvar(Literal), ( Literal = (\+ Goal) ; Literal = not(Goal) ), !.

% A goal inside a control construct.
inside(Literal, Goal) :-
    (   nonvar(Literal), ( Literal = (A, B) ; Literal = (A ; B) ; Literal = (A -> B) )
    ->  ( inside(A, Goal) ; inside(B, Goal) )
    ;   Goal = Literal
    ).

% Every element of one proof. Any one of them could hold less often.
proof(Goal, Depth) -->
    { rule(Goal, Depth, At, Literals), Deeper is Depth + 1 },
    fault(At, 0, less, []),
    proofs(Literals, At, 1, Deeper).

proofs([], _, _, _) --> [].
proofs([Literal|Literals], At, Number, Depth) -->
    (   { \+ \+ rule(Literal, Depth, _, _) }
    ->  { \+ \+ holds(Literal) },
        proof(Literal, Depth)
    ;   { holds(Literal) },
        beneath(Literal, Depth)
    ),
    fault(At, Number, less, Literal),
    { Next is Number + 1 },
    proofs(Literals, At, Next, Depth).

% Under a negation, a near-proof says what would make the literal fail.
beneath(Literal, Depth, Faults, Rest) :-
    findall(Fault,
            (   denied(Literal, Inner)
            ->  inside(Inner, Goal), limit(40, near(Goal, Depth, 1, 0, Found, [])),
                member(Fault, Found)
            ;   inside(Literal, Goal), once(proof(Goal, Depth, Found, [])), member(Fault, Found)
            ),
            All),
    append(All, Rest, Faults).

% A proof in which some literals that fail are taken to hold, each at the cost of 1.
near(Goal, Depth, Budget, Left) -->
    { rule(Goal, Depth, At, Literals), Deeper is Depth + 1 },
    nears(Literals, At, 1, Deeper, Budget, Left).

nears([], _, _, _, Budget, Budget) --> [].
nears([Literal|Literals], At, Number, Depth, Budget, Left) -->
    (   { holds(Literal) }
    *-> { Rest = Budget }
    ;   { Budget > 0 },
        relaxed(Literal, At, Number, Depth, Budget, Rest)
    ),
    { Next is Number + 1 },
    nears(Literals, At, Next, Depth, Rest, Left).

relaxed(Literal, At, Number, _, Budget, Left) -->
    { Left is Budget - 1 },
    fault(At, Number, more, Literal).
relaxed(Literal, _, _, Depth, Budget, Left) -->
    (   { denied(Literal, Inner) }
    ->  { Left is Budget - 1,
          findall(Fault,
                  ( limit(5, ( holds(Inner), inside(Inner, Goal), proof(Goal, Depth, Found, []) )),
                    member(Fault, Found)
                  ),
                  All),
          sort(All, Faults),
          member(Chosen, Faults)
        },
        [Chosen]
    ;   { inside(Literal, Goal) },
        near(Goal, Depth, Budget, Left),
        { Left < Budget }
    ).
