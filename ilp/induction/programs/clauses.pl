:- module(sortal_clauses,
          [ new_clause/5, finished_clause/2, specialised_clause/6, calls_from/3, is_witness/2 ]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).
:- use_module(interpreter, [bounded/3]).
:- use_module(language).
:- use_module(literals).
:- use_module(probes, [descends/2, is_new_value/3, is_shortest/1]).

/** <module> New clauses, and the specialisations of a clause

A clause is clause(Head, Arguments, Body, Witnesses). Its witnesses are the calls for which it was
added, and it has to hold for one of them.
*/

%!  new_clause(+Calls, +Length, :Context, -Clause, -Invented) is nondet.
%
%   Clause has Length body literals, and may hold for one of Calls. With metarules it is an instance
%   of one. Otherwise it has only the literals that compute its outputs, and no test.
%   call(Context, Head, C) gives the context of a clause with that head.

:- meta_predicate new_clause(+, +, 2, -, -).

new_clause(Calls, Length, ContextOf, clause(Head, Arguments, Body, Calls), Invented) :-
    \+ metarule(_, _, _),
    call(ContextOf, none, context(Earlier, _)),
    (   head_mode(Head, Arguments)
    ;   '$member'(Definition, Earlier),
        invented_goal(Definition, Head, Arguments)
    ),
    \+ \+ memberchk(Head, Calls),
    values(#, Arguments, Constants),
    distinct_values(Constants, '$member'(Head, Calls)),
    head_variables(+, Arguments, [], [], Known, 1, Bit),
    head_variables(-, Arguments, Known, [], Open, Bit, Next),
    \+ \+ memberchk(Head, Calls),
    within_limits(Next, Known, Open),
    call(ContextOf, Head, Context),
    Scope = scope(Known, Open, Next, Context, first),
    trie_new(Seen),
    output_literals(Length, Scope, head(Head, Arguments, Calls), Seen, [], [], Body, Invented).
new_clause(Calls, Length, ContextOf, clause(Head, [], Body, Calls), Invented) :-
    metarule(Existentials, [Name|Values], Atoms),
    length(Atoms, Length),
    length(Values, Arity),
    distinct_values([Name], ( '$member'(Call, Calls), functor(Call, Name, Arity) )),
    Head =.. [Name|Values],
    call(ContextOf, Head, Context),
    metarule_literals(Atoms, Head-Calls, [], Context, Body, Invented),
    term_variables(Existentials, Constants),
    distinct_values(Constants, ( '$member'(Head, Calls), may_hold(Body) )).

%!  finished_clause(+New, -Clause) is semidet.
%
%   Clause is a new one with its body in order. That is costly, so most new clauses are tried first.

finished_clause(clause(Head, Arguments, Literals, Calls), clause(Head, Arguments, Body, Calls)) :-
    (   metarule(_, _, _)
    ->  Body = Literals
    ;   ordered(Arguments, Literals, Body),
        likely(is_shortest(clause(Head, Arguments, Body)))
    ).

% Each argument of the head with this direction is an earlier variable, or a new one.
head_variables(_, [], _, Variables, Variables, Bit, Bit).
head_variables(Wanted, [a(Direction, Type, X)|Arguments], Known, Own0, Own, Bit0, Bit) :-
    (   Direction \== Wanted
    ->  Own1 = Own0, Bit1 = Bit0
    ;   Own1 = [v(X, Type, Bit0)|Own0], Bit1 is Bit0 << 1
    ;   ( '$member'(v(X, Other, _), Known) ; '$member'(v(X, Other, _), Own0) ),
        comparable(Other, Type),
        Own1 = Own0, Bit1 = Bit0
    ),
    head_variables(Wanted, Arguments, Known, Own1, Own, Bit1, Bit).

% Every literal binds a variable, and one that binds no output of the head is used by a later one.
output_literals(0, scope(_, [], _, context(Invented, _), _), _, _, [], Body, Body, Invented).
output_literals(Length, Scope0, Witnesses, Seen, Unused0, Body0, Body, Invented) :-
    Length > 0,
    Left is Length - 1,
    Scope0 = scope(Known0, Open0, _, _, _),
    Open0 \== [],
    ( Left == 0 -> Purpose = output ; Purpose = variable ),
    literal(Kind, Purpose, Scope0, Scope, Literal, Choice, Used, New),
    New > 0,
    Scope = scope(Known, Open, _, _, _),
    still_unused(Unused0, Used, Unused1),
    ( Open == Open0 -> Unused = [New|Unused1] ; Unused = Unused1 ),
    can_use(Unused, Open, Left),
    added(Literal, Choice, Witnesses, Body0, Body1),
    (   Kind == background, Left > 0
    ->  Witnesses = head(Head, Arguments, _),
        Literal = literal(Mode, _, _, _, _),
        variables_in(Known, New, Own),
        variables_in(Known0, -1, Earlier),
        length(Open, Opened),
        length(Unused, Waiting),
        Label = [Mode, Left, Opened, Waiting],
        likely(is_new_value(clause(Head, Arguments, Body1), Own-Earlier, Seen-Label))
    ;   true
    ),
    output_literals(Left, Scope, Witnesses, Seen, Unused, Body1, Body, Invented).

variables_in([], _, []).
variables_in([v(X, _, Bit)|Known], Set, Variables) :-
    ( Bit /\ Set =:= 0 -> Variables = Rest ; Variables = [X|Rest] ),
    variables_in(Known, Set, Rest).

still_unused([], _, []).
still_unused([Outputs|Unused0], Used, Unused) :-
    ( Outputs /\ Used =:= 0 -> Unused = [Outputs|Rest] ; Unused = Rest ),
    still_unused(Unused0, Used, Rest).

% So many more literals have enough arguments for the unused outputs and the open ones.
can_use(Unused, Open, 0) :-
    !,
    Unused == [],
    Open == [].
can_use(Unused, Open, Literals) :-
    length(Unused, Sets),
    length(Open, Outputs),
    setting(arity, Arity),
    Sets + Outputs =< Literals * (Arity - 1) + 1.

metarule_literals([], _, Body, context(Invented, _), Body, Invented).
metarule_literals([[Name|Values]|Atoms], Head-Calls, Body0, Context0, Body, Invented) :-
    length(Values, Arity),
    metarule_predicate(Name, Arity, Context0, Context, Literal),
    Literal = literal(_, Goal, _, _, _),
    Goal =.. [Name|Values],
    Goal \== Head,
    Context0 = context(_, Callers),
    (   memberchk(Name/Arity, Callers)
    ->  likely(moves_on(Head, Body0, Values))
    ;   true
    ),
    '$append'(Body0, [Literal], Body1),
    (   memberchk(literal(_, _, learned(_), _, _), Body1)
    ->  true
    ;   is_true(( '$member'(Head, Calls), may_hold(Body1) ))
    ),
    metarule_literals(Atoms, Head-Calls, Body1, Context, Body, Invented).

% Metarules have no directions, so the first argument is taken for the input of a recursive call.
moves_on(Head, Body, [Input|_]) :-
    arg(1, Head, Own),
    Input \== Own,
    (   setting(finite, true)
    ->  true
    ;   Body = [literal(Mode, _, _, _, _)|_], integer(Mode),
        setting(place, _-Type)
    ->  descends(clause(Head, [a(+, Type, Own)], Body), [Input])
    ;   true
    ).

metarule_predicate(Name, Arity, Context, Context, Literal) :-
    mode(_, Context, Literal, _),
    Literal = literal(_, Goal, _, _, _),
    functor(Goal, Name, Arity).
metarule_predicate(Name, Arity, Context0, Context, Literal) :-
    var(Name),
    findall((-)-any, between(1, Arity, _), Signature),
    invent(Signature, Context0, Context, Literal),
    Literal = literal(Name/_, _, _, _, _).

%!  specialised_clause(+Clause0, +Instance, +Length, +Context, -Clause, -Invented) is nondet.
%
%   Clause has Length more literals than Clause0. Instance gives values to the variables of Clause0.
%   The new literals are false for those values, and no subset of them is. Or else they lead to one
%   literal whose truth depends on the rest of the program. If Instance is `any`, so does every one.

specialised_clause(Clause0, Instance, Length, Context, Clause, Invented) :-
    Clause0 = clause(Head, Arguments, Body0, Calls),
    \+ metarule(_, _, _),
    clause_variables(Arguments, Body0, Known, Next),
    term_variables(Head-Body0, Variables),
    (   Instance == any
    ->  Undecided = -1
    ;   findall(Bit,
                ( Variables = Instance, '$member'(v(X, _, Bit), Known), \+ ground(X) ),
                Bits),
        sum(Bits, Undecided)
    ),
    Scope = scope(Known, [], Next, Context, first),
    Refuted = refuted(Variables, Instance, Undecided, Next),
    Witnesses = head(Head, Arguments, Calls),
    test_literals(Length, Scope, Witnesses, Refuted, added([], [], []), Body0, Literals, Invented),
    ordered(Arguments, Literals, Body),
    Clause = clause(Head, Arguments, Body, Calls).

% In added(Literals, Idle, Unused), an element of Unused is the outputs of a literal that no later
% one takes, and 0 for a test. Idle has those of literals that exclude no binding either.
test_literals(1, Scope0, Witnesses, Refuted, added(Added, Idle, Unused), Body0, Body, Invented) :-
    Refuted = refuted(Variables, Instance, Undecided, First),
    literal(Kind, test, Scope0, Scope, Literal, Choice, Used, New),
    Scope0 = scope(_, _, _, context(Earlier, _), _),
    Scope = scope(_, _, _, context(Invented, _), _),
    (   ( Kind == learned ; Undecided < 0 ; Used /\ Undecided =\= 0 )
    ->  still_unused(Unused, Used, []),
        (   Kind == learned
        ->  likely(is_likely_test(Literal, New, Added, Witnesses, Variables, Invented-Earlier)),
            likely(\+ computes_again(Literal, Body0))
        ;   true
        ),
        added(Literal, Choice, Witnesses, Body0, Body)
    ;   still_unused(Idle, Used, []),
        ( Added == [] -> Used > 0 ; Used >= First ),
        refuting(Literal, Choice, Witnesses, Body0, Variables = Instance, Added),
        \+ is_true(( Variables = Instance, may_hold(Added), may_hold([Literal]) )),
        added(Literal, []-true, Witnesses, Body0, Body)
    ).
test_literals(Length, Scope0, Witnesses, Refuted, Added0, Body0, Body, Invented) :-
    Length > 1,
    Left is Length - 1,
    Refuted = refuted(Variables, Instance, Undecided, First),
    Added0 = added(Earlier, Idle0, Unused0),
    literal(background, test, Scope0, Scope, Literal, Choice, Used, New),
    Used /\ Undecided =:= 0,
    ( New > 0 -> true ; Used >= First ),
    still_unused(Idle0, Used, Idle1),
    can_use(Idle1, [], Left),
    refuting(Literal, Choice, Witnesses, Body0, Variables = Instance, Earlier),
    '$append'(Earlier, [Literal], Added),
    is_true(( Variables = Instance, may_hold(Added) )),
    (   is_true(( Variables = Instance, may_hold(Earlier), \+ may_hold([Literal]) ))
    ->  Idle = Idle1
    ;   New > 0,
        Idle = [New|Idle1],
        can_use(Idle, [], Left)
    ),
    added(Literal, []-true, Witnesses, Body0, Body1),
    still_unused(Unused0, Used, Unused),
    Added1 = added(Added, Idle, [New|Unused]),
    test_literals(Left, Scope, Witnesses, Refuted, Added1, Body1, Body, Invented).

% A negated sort test excludes a binding of the instance only with a sort that it has there.
refuting(_, Constants-refuting(Test), _, _, Variables = Instance, Added) :-
    !,
    distinct_values(Constants, ( Variables = Instance, may_hold(Added), user:Test )).
refuting(Literal, Choice, Witnesses, Body, _, _) :-
    chosen(Literal, Choice, Witnesses, Body).

% It is about the clause's own variables. Unless the background has only facts, it also has no
% unused output if it is new, and it does not just pass on the inputs of the head.
is_likely_test(Literal, New, Added, head(Head, Arguments, _), Variables, Invented-Earlier) :-
    term_variables([Literal|Added], Own),
    once(( '$member'(X, Own), '$member'(Y, Variables), X == Y )),
    Literal = literal(_, Goal, _, _, _),
    (   setting(finite, true)
    ->  ( New == 0 ; Invented == Earlier, \+ is_call_of(Head, Goal) )
    ;   ( New == 0 ; Invented == Earlier ),
        term_variables(Goal, Passed),
        values(+, Arguments, Inputs),
        term_variables(Inputs, Given),
        \+ ( sort(Passed, Same), sort(Given, Sorted), Same == Sorted )
    ).

% A clause that already has a call with outputs seldom needs another one for a test.
computes_again(literal(Mode, _, _, Inputs, Arguments), Body) :-
    Inputs \== [],
    memberchk(a(-, _, _), Arguments),
    memberchk(literal(Mode, _, _, _, _), Body).

sum([], 0).
sum([Number|Numbers], Sum) :-
    sum(Numbers, Rest),
    Sum is Number + Rest.

%!  calls_from(+Clause, +Name, -Calls) is semidet.
%
%   Calls are the goals of the clause's first literal for that predicate, on its witnesses.

calls_from(clause(Head, _, Literals, Witnesses), Name, Calls) :-
    memberchk(literal(Name/_, Goal, _, _, _), Literals),
    (   metarule(_, _, _)  % Without directions, it is not known which later literals can be called.
    ->  once('$append'(Body, [literal(_/_, _, _, _, _)|_], Literals))
    ;   Body = Literals
    ),
    setting(inferences, Inferences),
    bounded(findall(Goal, ( '$member'(Head, Witnesses), may_hold(Body) ), All), Inferences, Result),
    finishes(Result),
    sort(All, Calls).

%!  is_witness(+Clause, +Call) is semidet.

is_witness(clause(Head, Arguments, Body, _), Call) :-
    ( Arguments == [] -> Head = Call ; is_true(( Head = Call, may_hold(Body) )) ).
