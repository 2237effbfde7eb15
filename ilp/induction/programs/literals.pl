:- module(sortal_literals,
          [ literal/8, mode/4, invent/4, invented_goal/3, new_predicate/2, added/5, chosen/4,
            comparable/2, within_limits/3, is_call_of/2, clause_variables/4, ordered/3 ]).
:- set_module(base(system)).
:- set_prolog_flag(optimise, true).
:- use_module(language).
:- use_module(probes, [descends/2]).

/** <module> The literals that can be added to a clause, and their order in its body

A variable is v(Variable, Type, Bit), and a set of variables is the sum of their bits.

The context is context(Invented, Callers). Invented has Name-Signature for each invented predicate,
the latest first, and a signature is a list of Direction-Type. Callers has the head's predicate, and
then those that can call it, so a call to one of them makes a cycle.
*/

%!  literal(?Kind, +Purpose, +Scope0, -Scope, -Literal, -Choice, -Used, -New) is nondet.
%
%   Literal takes the variables Used and binds the variables New. Choice is its constants, with a
%   goal that enumerates them. A scope is scope(Known, Open, NextBit, Context, Previous), where Open
%   has the outputs of the head that are not yet bound.
%
%   Purpose is `test`, or says that the literal has to bind a `variable` or an `output` of the head.
%
%   Two literals that are independent come in one order only, which is that of their keys.

literal(Kind, Purpose, Scope0, Scope, Literal, Choice, Used, New) :-
    Scope0 = scope(Known0, Open0, Next0, Context0, Previous),
    (   mode(Kind, Context0, Literal, Choice),
        Context = Context0
    ;   Kind = learned,
        new_signature(Signature),
        invent(Signature, Context0, Context, Literal),
        Choice = []-true
    ),
    Literal = literal(Mode, _, _, _, Arguments),
    output_use(Purpose, Arguments, Open0, Use),
    State0 = s([], Open0, Next0, 0, 0),
    arguments(Arguments, Use, Known0, State0, s(Own, Open, Next, Used, New), Bits),
    ( Context == Context0 -> true ; is_sorted(Arguments, Bits) ),
    (   Used > 0
    ->  true
    ;   ( Open \== Open0 -> true ; feeds_an_input(Own) ),
        likely(( has_one_answer(Literal, Choice), ( Open == Open0 ; setting(computes, true) ) ))
    ),
    (   Kind == background, New == 0, popcount(Used) =:= 1, Bits = [_, _|_], \+ memberchk(0, Bits)
    ->  likely(setting(finite, true))  % It has one variable in every place.
    ;   true
    ),
    Context0 = context(_, Callers),
    ( memberchk(Mode, Callers) -> likely_cycle(Mode, Callers) ; true ),
    (   Previous = Before-Bound, Used /\ Bound =:= 0, Kind == background
    ->  Before @=< Mode-Bits
    ;   true
    ),
    '$append'(Own, Known0, Known),
    ( Next == Next0 -> true ; within_limits(Next, Known, Open) ),
    ( Kind == background -> Key = Mode-Bits ; Key = 0 ),
    Scope = scope(Known, Open, Next, Context, Key-New).

mode(background, _, Literal, Choice) :-
    body_mode(background, Literal, Choice).
mode(learned, context(Invented, Callers), Literal, Choice) :-
    (   body_mode(learned, Literal, Choice)
    ;   '$member'(Name-Declared, Invented),
        (   setting(undirected, true)
        ->  findall((-)-Type, '$member'(_-Type, Declared), Signature)
        ;   Signature = Declared
        ),
        invented_goal(Name-Signature, Goal, Arguments),
        learned_literal(Goal, Arguments, Literal),
        Choice = []-true
    ),
    Literal = literal(Predicate, _, _, _, _),
    ( setting(recursive, true) -> true ; \+ memberchk(Predicate, Callers) ).

% A literal with one output has to use it for its purpose.
output_use(test, _, _, test).
output_use(variable, Arguments, _, Use) :-
    '$select'(a(-, _, _), Arguments, Others),
    !,
    ( memberchk(a(-, _, _), Others) -> Use = test ; Use = variable ).
output_use(output, Arguments, [v(_, Wanted, _)|_], Use) :-
    '$select'(a(-, Type, _), Arguments, Others),
    comparable(Wanted, Type),
    !,
    ( memberchk(a(-, _, _), Others) -> Use = test ; Use = output ).

% The state is s(Own, Open, NextBit, Used, New). Own has the variables that this literal binds. An
% argument's key is its variable's bit, 0 for a new variable or a constant, and -1 for a repeat.
arguments([], _, _, State, State, []).
arguments([a(Direction, Type, X)|Arguments], Use, Known, State0, State, [Bit|Bits]) :-
    argument(Direction, Type, X, Use, Known, State0, State1, Bit),
    arguments(Arguments, Use, Known, State1, State, Bits).

argument(#, _, _, _, _, State, State, 0).
argument(+, Type, X, _, Known, s(Own, Open, Next, Used0, New), State, Bit) :-
    State = s(Own, Open, Next, Used, New),
    '$member'(v(X, Other, Bit), Known),
    ( Other == Type -> true ; overlap(Other, Type) ),
    Used is Used0 \/ Bit.
argument(-, Type, X, Use, Known, s(Own0, Open0, Next0, Used0, New0), State, Key) :-
    (   '$select'(v(X, Other, Key), Open0, Open),
        comparable(Other, Type),
        New is New0 \/ Key,
        State = s([v(X, Other, Key)|Own0], Open, Next0, Used0, New)
    ;   Use == test,
        '$member'(v(X, Other, Key), Known),
        comparable(Other, Type),
        Used is Used0 \/ Key,
        State = s(Own0, Open0, Next0, Used, New0)
    ;   Use \== output,
        Key = 0,
        Next is Next0 << 1,
        New is New0 \/ Next0,
        State = s([v(X, Type, Next0)|Own0], Open0, Next, Used0, New)
    ;   Key = -1,
        '$member'(v(X, Other, _), Own0),
        comparable(Other, Type),
        State = s(Own0, Open0, Next0, Used0, New0)
    ).

comparable(One, Other) :-
    ( One == Other -> true ; overlap(One, Other) -> true ).

% A literal that shares no variable with the others comes first only if a later one needs it to.
feeds_an_input(Variables) :-
    (   '$member'(v(_, Type, _), Variables),
        setting(input_type, Type)
    ->  true
    ;   likely(\+ setting(invented_prefix, _)),
        setting(invented_prefix, _)
    ).

% The head's own predicate is the first of its callers. Mutual recursion over facts is slow to run.
likely_cycle(Predicate, [Own|_]) :-
    likely(( Predicate == Own ; \+ setting(finite, true) )).

has_one_answer(literal(_, _, Step, _, _), Constants-_) :-
    Step \= learned(_),
    ( Constants == [] -> findall(Step, Step, [_]) ; true ).

within_limits(NextBit, Known, Open) :-
    \+ ( setting(max_variables, Most), msb(NextBit) > Most ),
    \+ ( setting(variables_of_type, Type-Most),
         '$append'(Open, Known, Variables),
         findall(Type, '$member'(v(_, Type, _), Variables), Same),
         length(Same, OfType),
         OfType > Most ).

% The inputs of an invented predicate come first, and the types of each direction are sorted.
new_signature(Signature) :-
    setting(invented_prefix, _),
    setting(arity, Most),
    between(1, Most, Arity),
    length(Signature, Arity),
    Signature = [(+)-_|_],
    sorted_places(Signature, 0).

sorted_places([], _).
sorted_places([Place|Places], Before) :-
    setting(place, Place),
    Before @=< Place,
    sorted_places(Places, Place).

% At its first call, any order of an invented predicate's like arguments is as good as another.
is_sorted([_], _).
is_sorted([a(Direction, Type, _), Next|Arguments], [Bit, NextBit|Bits]) :-
    (   Next = a(Direction, Type, _), NextBit > 0, Bit > 0
    ->  Bit =< NextBit,
        likely(Bit < NextBit)
    ;   true
    ),
    is_sorted([Next|Arguments], [NextBit|Bits]).

invent(Signature, context(Invented, Callers), context([Name-Signature|Invented], Callers),
       Literal) :-
    setting(invented_prefix, Prefix),
    length([_|Invented], Number),
    \+ ( setting(max_clauses, Most), Number >= Most ),
    atom_concat(Prefix, Number, Name),
    invented_goal(Name-Signature, Goal, Arguments),
    learned_literal(Goal, Arguments, Literal).

%!  new_predicate(-Definition, -Call) is nondet.
%
%   Call is the most general goal of a first invented predicate, with one input and one output.

new_predicate(Definition, Call) :-
    Signature = [(+)-_, (-)-_],
    new_signature(Signature),
    invent(Signature, context([], []), context([Definition], _), literal(_, Call, _, _, _)).

invented_goal(Name-Signature, Goal, Arguments) :-
    findall(a(Direction, Type, _), '$member'(Direction-Type, Signature), Arguments),
    argument_values(Arguments, Values),
    Goal =.. [Name|Values].

argument_values([], []).
argument_values([a(_, _, Value)|Arguments], [Value|Values]) :-
    argument_values(Arguments, Values).

%!  added(+Literal, +Choice, +Witnesses, +Body0, -Body) is nondet.
%
%   The literal is new to the body, which may still hold for one of its witnesses. Those are in
%   head(Head, Arguments, Calls).

added(Literal, Choice, Witnesses, Body0, Body) :-
    Witnesses = head(Head, Arguments, Calls),
    chosen(Literal, Choice, Witnesses, Body0),
    Literal = literal(Mode, Goal, Step, Inputs, _),
    \+ ( '$member'(literal(_, Other, _, _, _), Body0), Other == Goal ),
    \+ has_disjoint_sorts(Literal, Body0),
    '$append'(Body0, [Literal], Body),
    (   Step = learned(_)
    ->  Goal \== Head,
        (   \+ is_call_of(Head, Goal)
        ->  true
        ;   setting(finite, true)
        ->  likely(is_cheap_recursion(Head, Body0, Goal))
        ;   likely(descends(clause(Head, Arguments, Body0), Inputs))
        ),
        likely(\+ calls_again(Mode, Inputs, Body0))
    ;   (   Body0 = [literal(_, First, learned(_), _, _)|_], is_call_of(Head, First)
        ->  likely(\+ setting(finite, true))
        ;   true
        ),
        is_true(( '$member'(Head, Calls), may_hold(Body) ))
    ).

% With this literal, the body would say of one variable that it has two disjoint sorts, or that it
% has one and lacks the other. It would then be false, or longer than it needs to be.
has_disjoint_sorts(literal(Mode, Goal, _, _, _), Body) :-
    sort_claim(Mode, Goal, Kind, X, Sort),
    sort_bits(Sort, _, Excluded),
    '$member'(literal(OtherMode, OtherGoal, _, _, _), Body),
    sort_claim(OtherMode, OtherGoal, OtherKind, Y, OtherSort),
    X == Y,
    ( Kind == (is) -> true ; OtherKind == (is) ),
    sort_bits(OtherSort, Above, _),
    Above /\ Excluded =\= 0.

sort_claim(Mode, Goal, Kind, X, Sort) :-
    sort_claims(Mode, Goal, Claims),
    '$member'(Claim, Claims),
    Claim =.. [Kind, X, Sort].

% It is the only recursive call, and its first argument is bound by an earlier literal. Or else the
% clause may be transitivity, with no literal of the background.
is_cheap_recursion(_, Body, _) :-
    \+ ( '$member'(literal(Mode, _, _, _, _), Body), integer(Mode) ),
    Body \= [_, _|_],
    !.
is_cheap_recursion(Head, Body, Goal) :-
    \+ ( '$member'(literal(_, Other, _, _, _), Body), is_call_of(Head, Other) ),
    arg(1, Head, Own),
    arg(1, Goal, First),
    First \== Own,
    term_variables(Head-Body, Known),
    term_variables(Head-Body-First, All),
    Known == All.

% The body has a call of that predicate with the same first input.
calls_again(Mode, [Input|_], Body) :-
    '$member'(literal(Mode, _, _, [Other|_], _), Body),
    Other == Input.

is_call_of(Head, Goal) :-
    functor(Head, Name, Arity),
    functor(Goal, Name, Arity).

% The constants are those with which the literal holds for a witness. A negated sort test may have
% any sort with a member.
chosen(_, []-_, _, _) :-
    !.
chosen(_, Constants-head_constants(Goal), _, _) :-
    !,
    distinct_values(Constants, setting(head, Goal)).
chosen(_, Constants-refuting(Test), _, _) :-
    !,
    distinct_values(Constants, ( copy_term(Test-Constants, Any-Constants), user:Any )).
chosen(Literal, Constants-Enumerator, head(Head, _, Calls), Body) :-
    (   Enumerator = values(Rows)
    ->  '$member'(Constants, Rows)
    ;   Enumerator == facts
    ->  Literal = literal(_, _, Step, _, _),
        distinct_values(Constants, ( '$member'(Head, Calls), may_hold(Body), Step ))
    ;   distinct_values(Constants, ( '$member'(Head, Calls), may_hold(Body), may_hold([Literal]) ))
    ).

%!  ordered(+HeadArguments, +Literals, -Body) is det.
%
%   Body runs each test as early as it can, and each learned predicate as late. Bodies that differ
%   only in order and in the names of variables nearly always come out the same.

ordered(Arguments, Literals, Body) :-
    inputs(Arguments, Inputs),
    new_variables(Inputs, []-1, State),
    ordered_literals(Literals, State, Body).

inputs([], []).
inputs([Argument|Arguments], Inputs) :-
    ( Argument = a(+, _, _) -> Inputs = [Argument|Rest] ; Inputs = Rest ),
    inputs(Arguments, Rest).

ordered_literals([], _, []).
ordered_literals([Literal|Literals], Known-Bit, [First|Body]) :-
    ranked([Literal|Literals], Known, Ranked),
    keysort(Ranked, [_-First|Others]),
    pair_values(Others, Rest),
    First = literal(_, _, _, _, Arguments),
    new_variables(Arguments, Known-Bit, State),
    ordered_literals(Rest, State, Body).

ranked([], _, []).
ranked([Literal|Literals], Known, [rank(Class, Earliest, Mode, Bits)-Literal|Ranked]) :-
    Literal = literal(Mode, _, Step, _, Arguments),
    argument_keys(Arguments, Known, Bits),
    ( msort(Bits, [Earliest|_]) -> true ; Earliest = none ),
    (   memberchk(unbound(+), Bits)
    ->  Class = 4
    ;   \+ memberchk(bit(_), Bits)
    ->  Class = 3
    ;   Step = learned(_)
    ->  Class = 2
    ;   throws(Mode)
    ->  Class = 1.5
    ;   memberchk(unbound(-), Bits)
    ->  Class = 1
    ;   Class = 0
    ),
    ranked(Literals, Known, Ranked).

argument_keys([], _, []).
argument_keys([a(Direction, _, X)|Arguments], Known, [Key|Keys]) :-
    (   nonvar(X)
    ->  Key = constant(X)
    ;   bit(Known, X, Bit)
    ->  Key = bit(Bit)
    ;   Key = unbound(Direction)
    ),
    argument_keys(Arguments, Known, Keys).

pair_values([], []).
pair_values([_-Value|Pairs], [Value|Values]) :-
    pair_values(Pairs, Values).

%!  clause_variables(+HeadArguments, +Body, -Variables, -NextBit) is det.

clause_variables(Arguments, Body, Known, Next) :-
    new_variables(Arguments, []-1, State),
    body_variables(Body, State, Known-Next).

body_variables([], State, State).
body_variables([literal(_, _, _, _, Arguments)|Body], State0, State) :-
    new_variables(Arguments, State0, State1),
    body_variables(Body, State1, State).

new_variables([], State, State).
new_variables([a(_, Type, X)|Arguments], Known-Bit, State) :-
    (   var(X), \+ bit(Known, X, _)
    ->  Next is Bit << 1,
        new_variables(Arguments, [v(X, Type, Bit)|Known]-Next, State)
    ;   new_variables(Arguments, Known-Bit, State)
    ).

bit([v(Y, _, Own)|Known], X, Bit) :-
    ( X == Y -> Bit = Own ; bit(Known, X, Bit) ).
