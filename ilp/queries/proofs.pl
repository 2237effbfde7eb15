:- module(sortal_query_proofs, [proof/4, by_rule/2]).
:- set_module(base(system)).
:- autoload(library(lists), [append/3, member/2, reverse/2]).
:- autoload(library(solution_sequences), [limit/2]).
:- autoload(library(terms), [mapsubterms/3]).

/** <module> The proofs of a goal's answers

An interpreter that finds the answers that Prolog finds, in the same order. It resolves against the
program's clauses itself, and has Prolog call everything else, under the sandbox's guard.

A step is step(Goal, Reason, Steps). The reason is clause(Reference), rule(File, Line),
table(Call, Answer), built_in, stored, sort, negation, solutions or omitted.
*/

most_solutions(10).    % That are shown under findall/3 and its like.
most_grouped(10_000).  % That are kept for bagof/3 and its like, to be shared among their groups.

%!  proof(+Goal, +Answer, +Most, -Rows) is nondet.
%
%   True when Rows is the first proof of a distinct Answer of Goal, cut off after Most steps.
%   It has a [Depth, Goal, Reason, File, Line] for each step, in prefix order.

proof(Goal, Answer, Most, Rows) :-
    steps(Goal, user, Steps),
    sortal_running:new_answer(Answer),
    trie_new(Proved),
    at_depth(Steps, 0, [], Agenda),
    rows(Agenda, Most, Proved, Rows).

steps(Goal, Module, Steps) :-
    opaque(Goal, Module, Steps, []).

% A cut inside does not reach the clause around it.
opaque(Goal, Module, Steps, Rest) :-
    prolog_current_choice(Choice),
    body(Goal, Module, Choice, Steps, Rest).

body(Goal, _, _) -->
    { \+ callable(Goal), !, '$must_be'(callable, Goal) }.
body(true, _, _) -->
    !.
body(!, _, Choice) -->
    !,
    { prolog_cut_to(Choice) }.
body((A, B), Module, Choice) -->
    !,
    body(A, Module, Choice),
    body(B, Module, Choice).
body((Either ; Else), Module, Choice) -->
    !,
    (   { nonvar(Either), Either = (If -> Then) }
    ->  (   opaque(If, Module)
        ->  body(Then, Module, Choice)
        ;   failed(If),
            body(Else, Module, Choice)
        )
    ;   { nonvar(Either), Either = (If *-> Then) }
    ->  (   opaque(If, Module)
        *-> body(Then, Module, Choice)
        ;   failed(If),
            body(Else, Module, Choice)
        )
    ;   ( body(Either, Module, Choice) ; body(Else, Module, Choice) )
    ).
body('|'(Either, Else), Module, Choice) -->
    !,
    body((Either ; Else), Module, Choice).
body((If -> Then), Module, Choice) -->
    !,
    ( opaque(If, Module) -> body(Then, Module, Choice) ).
body((If *-> Then), Module, Choice) -->
    !,
    opaque(If, Module),
    body(Then, Module, Choice).
body(Module:Goal, _, Choice) -->
    { atom(Module), sortal_query_inspection:program_module(Module) },
    !,
    body(Goal, Module, Choice).
body(Goal, Module, _) -->
    { defined_by_program(Goal, Module, Home) },
    !,
    [Step],
    {   ( predicate_property(Home:Goal, tabled) ; by_sort_rules(Home:Goal) )
    ->  copy_term_nat(Goal, Call),
        called(Goal, Home),
        copy_term_nat(Goal, Answer),
        Step = step(Goal, table(Home:Call, Home:Answer), [])
    ;   resolved(Goal, Home, Step)
    }.
body(Goal, Module, _) -->
    { same_as(Goal, Plain) },
    !,
    opaque(Plain, Module).
body(Goal, Module, _) -->
    [Step],
    { built_in(Goal, Module, Step) }.

failed(Goal) -->
    { copy_term_nat(Goal, Then) },
    [step(\+ Then, negation, [])].

called(Goal, Module) :-
    sortal_sandbox:guarded(Module:Goal, Guarded),
    call(Guarded).

defined_by_program(Goal, Module, Home) :-
    Goal \= _:_,
    predicate_property(Module:Goal, implementation_module(Home)),
    sortal_query_inspection:program_module(Home),
    predicate_property(Home:Goal, number_of_clauses(_)),
    ( Home == user -> \+ of_runtime(Goal) ; \+ predicate_property(Home:Goal, transparent) ).

of_runtime(Goal) :-
    functor(Goal, Name, Arity),
    memberchk(Name/Arity, [(rule)/1, kind_of/2, fill/5, record_fill/7]),
    functor(Head, Name, Arity),
    forall(clause(user:Head, _, Clause), in_runtime(Clause)).

% A file of facts has a copy of it.
in_runtime(Clause) :-
    clause_property(Clause, file(File)),
    clause(user:sortal_above(_, _), _, Known),
    clause_property(Known, file(File)).
in_runtime(Clause) :-
    sortal_query_inspection:from_file(Clause, 'runtime.pl#').

resolved(Goal, Module, step(Goal, Reason, Steps)) :-
    prolog_current_choice(Choice),
    (   predicate_property(Module:Goal, ssu)
    ->  committed(Goal, Module, Body, Clause, Steps, Rest)
    ;   clause(Module:Goal, Body, Clause),
        Rest = Steps
    ),
    (   sortal_query_inspection:generated(Goal, Body, Clause, Reason)
    ->  called(Body, Module),
        Rest = []
    ;   Reason = clause(Clause),
        body(Body, Module, Choice, Rest, [])
    ).

% A rule with `=>`. If none matches, Prolog raises the error.
committed(Goal, Module, Body, Clause, Steps, Rest) :-
    rule(Module:Goal, Rule, Clause),
    strip_module(Rule, _, (Left => Body)),
    ( Left = (Head, Guard) -> true ; Head = Left, Guard = true ),
    subsumes_term(Head, Goal),
    Head = Goal,
    opaque(Guard, Module, Steps, Rest),
    !.
committed(Goal, Module, _, _, _, _) :-
    called(Goal, Module),
    fail.

% Goals that only call another one.
same_as(sortal_sandbox:Checked, Goal) =>
    nonvar(Checked),
    Checked =.. [checked, Closure|Extra],
    sortal_sandbox:extended(Closure, Extra, Goal).
same_as(phrase(Body, List), Goal) =>
    same_as(phrase(Body, List, []), Goal).
same_as(phrase(Body, List, Rest), Goal) =>
    nonvar(Body),
    dcg_translate_rule((phrase --> Body), (phrase(List, Rest) :- Goal)).
same_as(distinct(Inner), Goal) =>
    Goal = distinct(Inner, Inner).
same_as(Call, Goal), compound(Call), compound_name_arguments(Call, call, [Closure|Extra]) =>
    sortal_sandbox:extended(Closure, Extra, Goal).
same_as(Call, Goal), compound(Call), compound_name_arguments(Call, >>, [Names, Body|Values]) =>
    is_list(Names),
    length(Names, Count),
    length(Values, Count),
    copy_term_nat(Names-Body, Own-Inner),
    ( Own = Values -> Goal = Inner ; Goal = fail ).
same_as(_, _) =>
    fail.

built_in(Goal, Module, step(Then, Reason, Steps)) :-
    functor(Goal, Name, Arity, _),
    (   memberchk(Name/Arity, [(\+)/1, not/1, tnot/1])
    ->  Reason = negation, Steps = [],
        called(Goal, Module),
        copy_term_nat(Goal, Then)
    ;   collects(Name, Most), meta_goal(Goal, collected(Module, Log, Most), Wrapped, Inner)
    ->  Reason = solutions,
        trie_new(Log),
        call(Wrapped),
        solutions(Log, Inner, Steps),
        copy_term_nat(Goal, Then)
    ;   passes_on(Name), Log = log([]), meta_goal(Goal, noted(Module, Log), Wrapped, _)
    ->  Reason = built_in, Then = Goal,
        call(Wrapped),
        arg(1, Log, Backwards),
        reverse(Backwards, Steps)
    ;   Reason = built_in,
        called(Goal, Module),
        votes(Goal, Steps),
        ( tests_binding(Name) -> copy_term_nat(Goal, Then) ; Then = Goal )
    ).

% What these say would seem false with the bindings of later goals.
tests_binding(Name) :-
    memberchk(Name, [var, \==, @<, @>, @=<, @>=, =@=, \=@=, copy_term, term_variables]).

collects(Name, Most) :-
    (   memberchk(Name, [findall, forall, aggregate_all])
    ->  most_solutions(Shown), succ(Shown, Most)
    ;   memberchk(Name, [bagof, setof, aggregate, order_by]),
        most_grouped(Most)
    ).

passes_on(Name) :-
    memberchk(Name, [ once, ignore, catch, limit, offset, distinct, call_nth, maplist, include,
                      exclude, partition, foldl ]).

%   meta_goal(+Goal, +Wrapper, -Wrapped, -Inner): Wrapped has Wrapper around each of the Inner
%   goals and closures that Goal calls.

meta_goal(Goal, Wrapper, Wrapped, Inner) :-
    predicate_property(sortal_query_proofs:Goal, meta_predicate(Modes)),
    Goal =.. [Name|Arguments],
    Modes =.. [_|Kinds],
    wrapped(Kinds, Arguments, Wrapper, New, Inner),
    Wrapped =.. [Name|New].

wrapped([], [], _, [], []).
wrapped([Kind|Kinds], [Argument|Arguments], Wrapper, [New|Others], Inner) :-
    (   Kind == (^), nonvar(Argument), Argument = Variable^Goal
    ->  New = Variable^Within,
        wrapped([^|Kinds], [Goal|Arguments], Wrapper, [Within|Others], Inner)
    ;   ( Kind == (^) ; integer(Kind) )
    ->  sortal_sandbox:extended(Wrapper, [Argument], New),
        Inner = [Argument|More],
        wrapped(Kinds, Arguments, Wrapper, Others, More)
    ;   New = Argument,
        wrapped(Kinds, Arguments, Wrapper, Others, Inner)
    ).

% The log is a trie, so it outlasts backtracking.
collected(Module, Log, Most, Goal) :-
    steps(Goal, Module, Steps),
    trie_property(Log, value_count(Count)),
    ( Count < Most -> copy_term_nat(Goal-Steps, Entry), trie_insert(Log, Count, Entry) ; true ).

% Those that agree with the variables that bagof/3 has bound.
solutions(Log, Inner, Steps) :-
    trie_property(Log, value_count(Count)),
    most_solutions(Most),
    succ(Most, TooMany),
    findall(Own,
            limit(TooMany, ( between(0, Count, Number),
                             trie_lookup(Log, Number, Goal-Own),
                             \+ \+ memberchk(Goal, Inner) )),
            Found),
    length(First, Most),
    ( append(First, [_], Found) -> append(First, [[step('...', omitted, [])]], All) ; All = Found ),
    lists:append(All, Steps).

% The log is a term, which backtracking restores.
noted(Module, Log, Goal) :-
    steps(Goal, Module, Steps),
    arg(1, Log, Before),
    reverse(Steps, Backwards),
    append(Backwards, Before, After),
    setarg(1, Log, After).

noted(Module, Log, Closure, A) :- noted(Module, Log, call(Closure, A)).
noted(Module, Log, Closure, A, B) :- noted(Module, Log, call(Closure, A, B)).
noted(Module, Log, Closure, A, B, C) :- noted(Module, Log, call(Closure, A, B, C)).
noted(Module, Log, Closure, A, B, C, D) :- noted(Module, Log, call(Closure, A, B, C, D)).
noted(Module, Log, Closure, A, B, C, D, E) :- noted(Module, Log, call(Closure, A, B, C, D, E)).
noted(Module, Log, Closure, A, B, C, D, E, F) :-
    noted(Module, Log, call(Closure, A, B, C, D, E, F)).

% A fill is decided among many spans. What its proof shows is the clauses that cover its own.
votes(fill(Document, Slot, Start, End, _), Steps) =>
    format(atom(Span), '~w#~w-~w', [Document, Start, End]),
    findall(Step,
            ( current_predicate(user:slot/4),
              user:slot(Slot, Predicate, _, _),
              Head =.. [Predicate, Document, Span],
              defined_by_program(Head, user, user),
              Step = step(_, Clause, _),
              solution_sequences:distinct(Clause, sortal_query_proofs:resolved(Head, user, Step))
            ),
            Steps).
votes(_, Steps) =>
    Steps = [].

%   justified(+Call, +Answer, +Proved): Proved maps this answer of a tabled call, and each that it
%   rests on, to a step. An answer enters only after those that its step uses, so no proof is
%   circular. One pass tries each answer once, and another follows if Proved has grown. It also
%   keeps the derivations of each call.

justified(Call, Answer, Proved) :-
    trie_property(Proved, value_count(Before)),
    trie_new(Tried),
    (   attempt(Call, Answer, Proved, Tried)
    ->  true
    ;   trie_property(Proved, value_count(After)),
        After > Before,
        justified(Call, Answer, Proved)
    ).

attempt(_, Answer, Proved, _) :-
    trie_lookup(Proved, Answer, _),
    !.
attempt(Call, Answer, Proved, Tried) :-
    trie_insert(Tried, Answer),
    (   derivation(Call, Answer, Proved, Step),
        forall(uses(Step, _, Used), trie_lookup(Proved, Used, _))
    ;   derivation(Call, Answer, Proved, Step),
        forall(uses(Step, Inner, Used), attempt(Inner, Used, Proved, Tried))
    ),
    !,
    copy_term_nat(Step, Plain),
    trie_insert(Proved, Answer, Plain).

derivation(_, user:Answer, _, Step) :-
    by_sort_rules(user:Answer),
    !,
    membership(Answer, Step).
derivation(Call, Answer, Proved, Step) :-
    (   trie_lookup(Proved, derived(Call), _)
    ->  true
    ;   trie_insert(Proved, derived(Call), true),
        derive_all(Call, Proved)
    ),
    answer_key(Call, Answer, Key),
    trie_lookup(Proved, count(Key), Count),
    between(1, Count, Number),
    trie_lookup(Proved, derivation(Key, Number), Step).

% The clauses are run once for each call, as it was made, since cuts and tests may depend on that.
derive_all(Module:Call, Proved) :-
    copy_term(Call, Goal),
    forall(resolved(Goal, Module, Step),
           ( answer_key(Module:Call, Module:Goal, Key),
             ( trie_lookup(Proved, count(Key), Before) -> succ(Before, Number) ; Number = 1 ),
             trie_update(Proved, count(Key), Number),
             copy_term_nat(Step, Plain),
             trie_insert(Proved, derivation(Key, Number), Plain) )).

answer_key(Call, Answer, Call-Plain) :-
    copy_term_nat(Answer, Plain).

% The user's rules for isa/2 have been replaced by what they conclude, as if they were tabled.
by_sort_rules(user:isa(_, _)) :-
    current_predicate(sortal_sort_rules:(rule)/6),
    \+ \+ sortal_sort_rules:rule(_, _, _, _, _, _).

%!  by_rule(+Member, -Sort) is nondet.
%
%   True when only one of the user's rules for isa/2 gives Member that sort.

by_rule(Member, Sort) :-
    by_sort_rules(user:isa(_, _)),
    clause(user:isa(Member, Sort), true, Clause),
    sortal_sort_rules:added(rule, Clause).

membership(Goal, step(Goal, sort, [])) :-
    clause(user:Goal, Body, Clause),
    Body \= sortal_sort_rules:_,
    \+ sortal_sort_rules:added(rule, Clause),
    called(Body, user).
membership(isa(Member, Sort), step(isa(Member, Sort), sort, [Step])) :-
    ( Own = Sort ; sortal_sort_rules:isa_above(Own, Sort), Own \== Sort ),
    sortal_sort_rules:rule(_, Member, Own, Body, File, Line),
    catch(steps(Body, user, Steps), error(type_error(_, _), _), fail),
    Step = step(isa(Member, Own), rule(File, Line), Steps).

uses(step(_, table(Call, Answer), _), Call, Answer).
uses(step(_, _, Steps), Call, Answer) :-
    member(Step, Steps),
    uses(Step, Call, Answer).

rows([], _, _, []).
rows([Depth-Step|Agenda], Room, Proved, [[Depth, Shown, Reason, File, Line]|Rows]) :-
    (   Room =:= 0
    ->  Shown = '...', Reason = omitted, File = [], Line = [], Rows = []
    ;   expanded(Step, Proved, step(Goal, Why, Steps)),
        described(Why, Reason, File, Line),
        ( sortal_sandbox:sandboxed -> mapsubterms(unguarded, Goal, Shown) ; Shown = Goal ),
        succ(Depth, Deeper),
        at_depth(Steps, Deeper, Agenda, Next),
        succ(Left, Room),
        rows(Next, Left, Proved, Rows)
    ).

at_depth([], _, Agenda, Agenda).
at_depth([Step|Steps], Depth, Agenda, [Depth-Step|Rest]) :-
    at_depth(Steps, Depth, Agenda, Rest).

expanded(Step, Proved, Full) :-
    (   Step = step(Goal, table(Call, Answer), _),
        justified(Call, Answer, Proved)
    ->  trie_lookup(Proved, Answer, Full),
        arg(1, Full, Goal)
    ;   Full = Step
    ).

described(clause(Clause), Reason, File, Line) =>
    ( clause_property(Clause, fact) -> Reason = fact ; Reason = (rule) ),
    sortal_query_inspection:clause_place(Clause, File, Line).
described(rule(Its, At), Reason, File, Line) =>
    Reason = (rule),
    File = Its,
    Line = At.
described(Why, Reason, File, Line) =>
    functor(Why, Reason, _),
    File = [],
    Line = [].

unguarded(Guarded, Goal) :-
    subsumes_term(sortal_sandbox:checked(user:_), Guarded),
    Guarded = _:checked(_:Goal).
