:- module(sortal_proofs, [blame/4, named_by_rules/1, own_operator/3]).
:- set_module(base(system)).
:- autoload(library(lists), [append/3, member/2]).
:- autoload(library(solution_sequences), [limit/2]).

/** <module> Proofs and near-proofs of a theory that is loaded in `user`

A fault is [Name, Arity, Clause, Literal, Direction, Numbers]. Literal 0 is the clause itself, the
direction is `more` or `less`, and Numbers are the values of the literal's arguments.
*/

:- dynamic revisable/2.

%!  own_operator(-Priority, -Type, -Name) is nondet.
%
%   True when the background has declared this operator.

own_operator(Priority, Type, Name) :-
    current_op(Priority, Type, user:Name),
    \+ current_op(Priority, Type, system:Name).

%!  named_by_rules(+Names) is semidet.
%
%   True when the body of some rule in `user` has an atom or a compound with one of these names.

named_by_rules(Names) :-
    sortal_database:own_predicate(Name, Arity, _),
    functor(Head, Name, Arity),
    predicate_property(user:Head, number_of_rules(Rules)),
    Rules > 0,
    clause(user:Head, Body),
    has_name(Body, Names),
    !.

has_name(Term, Names) :-
    callable(Term),
    (   functor(Term, Name, _, _), memberchk(Name, Names)
    ;   compound(Term), arg(_, Term, Argument), has_name(Argument, Names)
    ).

bounded(Goal, Inferences) :-
    catch(call_with_inference_limit(Goal, Inferences, Result), _, fail),
    Result \== inference_limit_exceeded.

%!  blame(+Predicates, +Examples, +Inferences, -Blames) is det.
%
%   True when Blames has a list of lists of faults for each [Sign, Goal] of Examples: the
%   near-proofs of a positive one, with the fewest faults first, and the proofs of a negative one.
%   Those that come after Inferences have been spent get none.

blame(Predicates, Examples, Inferences, Blames) :-
    retractall(revisable(_, _)),
    forall(( member([Name, Arity], Predicates), atom(Name), sortal_database:declared(Name, Arity) ),
           assertz(revisable(Name, Arity))),
    statistics(inferences, Start),
    Stop is Start + Inferences,
    length([_|Examples], Count),
    Each is max(Inferences // 50, Inferences // (2 * Count)),
    explanations(Examples, Each, Stop, Blames).

explanations([], _, _, []).
explanations([[Sign, Goal]|Examples], Inferences, Stop, [Found|Blames]) :-
    forall(( ( Sign == positive -> between(1, 3, Budget) ; Budget = 0 ),
             statistics(inferences, Now),
             Now < Stop ),
           ignore(bounded(forall(limit(400, explained(Budget, Goal, Faults)),
                                 sortal_trials:note(Faults)),
                          Inferences))),
    sortal_trials:notes(Found),
    explanations(Examples, Inferences, Stop, Blames).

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
