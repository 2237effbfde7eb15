:- module(sortal_refinement, [begin_step/2, refinement/3, undefined/3, size_reached/0]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).
:- use_module(clauses).
:- use_module(coverage).
:- use_module(language).
:- use_module(literals, [new_predicate/2]).

/** <module> The refinement operators for whole programs

Take a smallest exact program, and any program whose clauses are subsets of its clauses. If the
second misses a positive, or proves a negative, or does not finish, then the operator for that fault
has a refinement that is again such a subset. So the search reaches every exact program, or an exact
subset of it, whichever faults it chooses.

That assumes a background whose answers do not depend on which outputs are bound. A test wrapped in
likely/1 only postpones a refinement. One that is left out for any other reason is outside the bias,
or cannot be in a smallest program, or is reported by note_incomplete/1.
*/

:- dynamic size_reached/0.

%!  begin_step(+Stop, +Deadline) is det.
%
%   Make refinement/3 throw `sortal_unfinished` after that count of inferences, or that time.

begin_step(Stop, Deadline) :-
    retractall(size_reached),
    b_setval(sortal_stop, Stop-Deadline).

%!  refinement(+Operator, +Program, -Refined) is nondet.
%
%   - prove(Example, Size): add clauses of Size literals in all, with which a positive is proved.
%   - start(Size): add a first clause, which may hold for some positive.
%   - define(Size): add the first clause of the predicate that has none.
%   - invent(Size): start from a predicate of two clauses, for the targets to call. The first has
%     one literal, and the second has one too or is recursive.
%   - exclude(Example, Size): add Size literals to a clause, against one proof of a negative.
%   - guard: add any one literal to a program that does not finish.
%   - table: run a program that does not finish with tabling.

refinement(prove(Index, Size), Program, Refined) :-
    example(Index, Example),
    calls(Program, Example, failed, Calls),
    generalised(Program, Example, Calls, Size, Refined).
refinement(start(Size), Program, Refined) :-
    positives(Calls),
    Length is Size - 1,
    with_new_clause(Program, Calls, Length, Refined).
refinement(define(Size), Program, Refined) :-
    Program = program(Clauses, Invented, _),
    undefined(Invented, Clauses, [Name|_]),
    once(( '$member'(Caller, Clauses), calls_from(Caller, Name, Calls) )),
    Length is Size - 1,
    with_new_clause(Program, Calls, Length, Refined).
refinement(invent(Size), program([], [], Resolution), Refined) :-
    new_predicate(Definition, Call),
    with_new_clause(program([], [Definition], Resolution), [Call], 1, Base),
    callees(Base, []),
    uses_input(Base),
    Length is Size - 3,
    with_new_clause(Base, [Call], Length, Refined),
    uses_input(Refined),
    functor(Call, Name, Arity),
    ( Length == 1 -> callees(Refined, []) ; callees(Refined, [Name/Arity]) ).
refinement(exclude(Index, Size), Program, Refined) :-
    example(Index, Example),
    (   proof(Program, Example, Instances)
    ->  '$member'(Number-Instance, Instances),
        specialised(Program, Number, Instance, Size, Refined)
    ;   Size == 1,
        refinement(guard, Program, Refined)
    ).
refinement(guard, Program, Refined) :-
    note_throwing_modes(Program),
    specialised(Program, _, any, 1, Refined).
refinement(table, program(Clauses, Invented, plain), program(Clauses, Invented, tabled)).

note_throwing_modes(program(Clauses, _, _)) :-
    forall('$member'(clause(Head, _, Body, _), Clauses),
           \+ is_true(( example_goal(Head), may_hold(Body), fail ))).

% The clause has a literal that takes the head's first argument.
uses_input(program([clause(Head, _, Body, _)|_], _, _)) :-
    arg(1, Head, Input),
    term_variables(Body, Variables),
    '$member'(Variable, Variables),
    Variable == Input,
    !.

% The learned predicates that the latest clause calls.
callees(program([clause(_, _, Body, _)|_], _, _), Callees) :-
    findall(Callee, '$member'(literal(Callee, _, learned(_), _, _), Body), Callees).

% The first clause of any proof that the program lacks is used for a call that the program makes.
generalised(Program, Example, Calls, Size, Refined) :-
    Program = program(Clauses, _, _),
    setting(max_body, MaxBody),
    length([_|Clauses], Count),
    Longest is min(MaxBody, Size - 1),
    ( Size =< MaxBody + 1 -> note_size_reached ; true ),
    (   setting(max_clauses, Most)
    ->  Shortest is max(0, Size - 1 - (Most - Count) * (MaxBody + 1))
    ;   Shortest = 0
    ),
    between(Shortest, Longest, Less),
    Length is Longest + Shortest - Less,
    Left is Size - Length - 1,
    with_raw_clause(Program, Calls, Length, Raw),
    Raw = program(More, Invented, _),
    undefined(Invented, More, Names),
    length(Names, Undefined),
    \+ ( setting(max_clauses, Limit), Count + Undefined > Limit ),
    (   Left == 0
    ->  run(Raw, Example, Outcome),
        ( Outcome == failed -> note_size_reached, fail ; true ),
        finished(Raw, Refined)
    ;   ( Undefined =< Left -> true ; note_size_reached, fail ),
        finished(Raw, Extended),
        calls(Extended, Example, failed, Further),
        generalised(Extended, Example, Further, Left, Refined)
    ).

% With more literals to spend, this step could have gone further.
note_size_reached :-
    ( size_reached -> true ; assertz(size_reached) ).

with_new_clause(Program, Calls, Length, Extended) :-
    with_raw_clause(Program, Calls, Length, Raw),
    finished(Raw, Extended).

with_raw_clause(program(Clauses, Invented0, Resolution), Calls, Length, Raw) :-
    new_clause(Calls, Length, context(Clauses, Invented0), Clause, Invented),
    check_work,
    Raw = program([Clause|Clauses], Invented, Resolution).

finished(program([Raw|Clauses], Invented, Resolution), Program) :-
    finished_clause(Raw, Clause),
    Clause = clause(Head, _, Body, _),
    \+ ( '$member'(clause(Other, _, OtherBody, _), Clauses), Other-OtherBody =@= Head-Body ),
    Program = program([Clause|Clauses], Invented, Resolution).

specialised(program(Clauses0, Invented0, Resolution), Number, Instance, Size, Refined) :-
    '$append'(Before, [Clause0|After], Clauses0),
    length(Before, Number),
    Clause0 = clause(Head, _, Body, _),
    length(Body, Length),
    setting(max_body, MaxBody),
    Length + Size =< MaxBody,
    context(Clauses0, Invented0, Head, Context),
    specialised_clause(Clause0, Instance, Size, Context, Clause, Invented),
    check_work,
    '$append'(Before, [Clause|After], Clauses),
    Refined = program(Clauses, Invented, Resolution).

context(Clauses, Invented, Head, context(Invented, Callers)) :-
    functor(Head, Name, Arity),
    callers(Clauses, [Name/Arity], Callers).

callers(Clauses, Known, Callers) :-
    (   '$member'(clause(Head, _, Body, _), Clauses),
        '$member'(literal(Callee, _, _, _, _), Body),
        memberchk(Callee, Known),
        functor(Head, Name, Arity),
        \+ memberchk(Name/Arity, Known)
    ->  '$append'(Known, [Name/Arity], More),
        callers(Clauses, More, Callers)
    ;   Callers = Known
    ).

undefined(Invented, Clauses, Names) :-
    findall(Name,
            ( '$member'(Name-_, Invented),
              \+ ( '$member'(clause(Head, _, _, _), Clauses), functor(Head, Name, _) ) ),
            Names).

check_work :-
    b_getval(sortal_stop, Stop-Deadline),
    statistics(inferences, Done),
    get_time(Now),
    ( Done < Stop, Now < Deadline -> true ; throw(sortal_unfinished) ).
