:- module(sortal_sort_rules,
          [ keep/0, take/0, stated/4, taken/4, ask_for/1, unlisted/2, add/2, forget/0, settle/1,
            concluded/4, concludes/3, question_facts/1, typed/6 ]).
:- set_module(base(system)).

/** <module> A user's own clauses for isa/2

They are taken out of isa/2, and sort_rules.py adds what they conclude to it as facts, for each
sort and those above it. So a rule may call isa/2 on the sorts that it adds to, and still end.

Some rules have too many conclusions to list, such as the one for even numbers. A term that is not
settled is therefore put to the rules when isa/2 is called on it. sort_questions.pl does that, and
is plain Prolog so that an exported task can have it too.
*/

:- include(sort_questions).
:- dynamic kept/1, stated/4, rule/6, added/2.

deepest_member(50).

%!  keep is det.
%!  take is det.
%
%   Take the clauses that were added to isa/2 since keep/0. A ground fact becomes
%   stated(Member, Sort, File, Line).

keep :-
    sortal_database:declare(isa, 2),
    retractall(kept(_)),
    predicate_property(user:isa(_, _), number_of_clauses(Count)),
    assertz(kept(Count)).

take :-
    findall(Clause,
            ( retract(kept(Count)), nth_clause(user:isa(_, _), N, Clause), N > Count ),
            Added),
    forall('$member'(Clause, Added), take(Clause)).

take(Clause) :-
    flag(sortal_sort_rule, N, N + 1),
    clause(user:isa(Member, Sort), Body, Clause),
    sortal_inspection:place(Clause, File, Line),
    (   Body == true, ground(Member-Sort)
    ->  assertz(stated(Member, Sort, File, Line))
    ;   assertz(rule(N, Member, Sort, Body, File, Line)),
        assertz(isa_rule(Member, Sort, Body))
    ),
    erase(Clause).

%!  taken(?Rule, -Sort, -File, -Line) is nondet.
%
%   True when the rule of that number is for Sort, which is [] if its body chooses the sort.

taken(N, Named, File, Line) :-
    rule(N, _, Sort, _, File, Line),
    ( atom(Sort) -> Named = Sort ; Named = [] ).

%!  ask_for(+Pairs) is det.
%
%   Let isa/2 ask the rules. Pairs has an [Own, Sort] for the sort of each rule and those above it.

ask_for(Pairs) :-
    forall('$member'([Own, Sort], Pairs), assertz(isa_above(Own, Sort))),
    assertz((user:isa(Member, Sort) :- sortal_sort_rules:isa_on_demand(Member, Sort))).

%!  question_facts(-Fact) is nondet.
%
%   True when sort_questions.pl needs Fact in another Prolog.

question_facts(Fact) :-
    '$member'(Fact, [isa_rule(_, _, _), isa_above(_, _)]),
    clause(Fact, true).

%!  unlisted(+Pairs, -New) is det.
%!  add(+Reason, +New) is det.
%!  forget is det.
%
%   New has each [Member, Sort] of Pairs that isa/2 does not list. They are added as facts, and
%   forget/0 erases those whose Reason is `rule`.

unlisted(Pairs, New) :-
    findall([Member, Sort], ( '$member'([Member, Sort], Pairs), \+ isa_listed(Member, Sort) ), New).

add(Reason, New) :-
    forall('$member'([Member, Sort], New),
           ( assertz(user:isa(Member, Sort), Clause), assertz(added(Reason, Clause)) )),
    abolish_all_tables.

forget :-
    forall(retract(added(rule, Clause)), erase(Clause)),
    abolish_all_tables.

%!  settle(+Terms) is det.
%
%   Settle these terms, and the constants of the program's facts.

settle(Terms) :-
    findall(Value, ( '$member'(Value, Terms) ; in_fact(Value) ), All),
    sort(All, Values),
    forall('$member'(Value, Values), assertz(isa_settled(Value))).

in_fact(Value) :-
    sortal_database:own_predicate(Name, Arity, _),
    Arity > 0,
    \+ memberchk(Name, [isa_sorts, isa_function, isa_each]),
    functor(Head, Name, Arity),
    predicate_property(user:Head, dynamic),
    clause(user:Head, true),
    arg(Place, Head, Value),
    atomic(Value),
    Name-Place \== isa_member-2.

%!  concluded(+Rule, +How, -Member, -Sort) is nondet.
%
%   True when the rule makes Member a member of Sort, which isa/2 does not list yet. How is
%   `settled` to try the settled terms, or `listed` to let the rule find its members. A member
%   with a variable in it shows that the rule is a test, and ends the list. So does a very deep
%   one, whose Sort is [], since the rule then seems to have no end of members.

concluded(N, How, Member, Found) :-
    rule(N, Member, Sort, Body, _, _),
    (   How == settled
    ->  isa_settled(Member)
    ;   \+ ( isa_constructor(Pattern, _, Its), Pattern-Its =@= Member-Body )
    ),
    isa_proved(Body, Member),
    (   \+ ground(Member)
    ->  !,
        fail
    ;   How == listed, deepest_member(Depth), deeper(Member, Depth)
    ->  !,
        Found = []
    ;   atom(Sort),
        \+ isa_listed(Member, Sort),
        Found = Sort
    ).

deeper(Term, Depth) :-
    compound(Term),
    (   Depth =:= 0
    ->  true
    ;   Less is Depth - 1,
        arg(_, Term, Part),
        deeper(Part, Less)
    ).

%!  concludes(+Rule, +Member, +Sort) is semidet.

concludes(N, Member, Sort) :-
    (   rule(N, Member, Sort, Body, _, _),
        isa_proved(Body, Member)
    ;   rule(N, Any, Its, Body, _, _),
        isa_proved(Body, Any),
        Any-Its == Member-Sort
    ),
    !.

%!  typed(+Name, +Arity, +Place, -Value, -File, -Line) is nondet.
%
%   True when a fact of Name/Arity has the constant Value as that argument. Each Value comes once.

typed(Name, Arity, Place, Value, File, Line) :-
    functor(Head, Name, Arity),
    predicate_property(user:Head, dynamic),
    arg(Place, Head, Value),
    trie_new(Seen),
    clause(user:Head, true, Clause),
    atomic(Value),
    trie_insert(Seen, Value),
    sortal_inspection:place(Clause, File, Line).
