:- module(sortal_sort_rules,
          [ keep/0, take/0, stated/4, taken/4, unlisted/2, add/2, forget/0, settle/1, concluded/3,
            concludes/3, ask_for/1, typed/6 ]).
:- set_module(base(system)).

/** <module> A user's own clauses for isa/2

They are taken out of isa/2, and sort_rules.py adds what they conclude to it as facts, for each
sort and those above it. So a rule may call isa/2 on the sorts that it adds to, and still end.

Some rules have too many conclusions to list, such as the one for even numbers. A term that is not
settled/1 is therefore put to the rules when isa/2 is called on it.
*/

:- dynamic kept/1, stated/4, rule/6, settled/1, above/2, added/2.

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
    (   Body == true, atomic(Member), atomic(Sort)
    ->  assertz(stated(Member, Sort, File, Line))
    ;   assertz(rule(N, Member, Sort, Body, File, Line))
    ),
    erase(Clause).

%!  taken(?Rule, -Sort, -File, -Line) is nondet.
%
%   True when the rule of that number is for Sort, which is [] if its body chooses the sort.

taken(N, Named, File, Line) :-
    rule(N, _, Sort, _, File, Line),
    ( atom(Sort) -> Named = Sort ; Named = [] ).

%!  unlisted(+Pairs, -New) is det.
%!  add(+Reason, +New) is det.
%!  forget is det.
%
%   New has each [Member, Sort] of Pairs that isa/2 does not list. They are added as facts, and
%   forget/0 erases those whose Reason is `rule`.

unlisted(Pairs, New) :-
    findall([Member, Sort], ( '$member'([Member, Sort], Pairs), \+ listed(Member, Sort) ), New).

add(Reason, New) :-
    forall('$member'([Member, Sort], New),
           ( assertz(user:isa(Member, Sort), Clause), assertz(added(Reason, Clause)) )),
    abolish_all_tables.

forget :-
    forall(retract(added(rule, Clause)), erase(Clause)),
    abolish_all_tables.

listed(Member, Sort) :-
    b_setval(sortal_asked, none),
    user:isa(Member, Sort).

%!  settle(+Constants) is det.
%
%   Settle these constants, and those of the program's facts.

settle(Constants) :-
    findall(Value, ( '$member'(Value, Constants) ; in_fact(Value) ), All),
    sort(All, Values),
    forall('$member'(Value, Values), assertz(settled(Value))).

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

%!  concluded(+Rule, -Member, -Sort) is nondet.
%
%   True when the rule makes the constant Member a member of Sort, which isa/2 does not list yet.

concluded(N, Member, Sort) :-
    rule(N, Member, Sort, Body, _, _),
    \+ compound(Member),
    ( true ; var(Member), settled(Member) ),
    proved(Body),
    atomic(Member),
    atom(Sort),
    \+ listed(Member, Sort).

%!  concludes(+Rule, +Member, +Sort) is semidet.

concludes(N, Member, Sort) :-
    (   rule(N, Member, Sort, Body, _, _),
        proved(Body)
    ;   rule(N, Any, Its, Body, _, _),
        proved(Body),
        Any-Its == Member-Sort
    ),
    !.

% A rule about numbers is tried on atoms too, and with no value at all.
proved(Body) :-
    catch(user:Body, error(Error, Context), unsuitable(Error, Context)).

unsuitable(Error, Context) :-
    Error \= instantiation_error,
    Error \= type_error(_, _),
    throw(error(Error, Context)).

%!  ask_for(+Pairs) is det.
%
%   Let isa/2 ask the rules. Pairs has an [Own, Sort] for the sort of each rule and those above it.

ask_for(Pairs) :-
    forall('$member'([Own, Sort], Pairs), assertz(above(Own, Sort))),
    assertz((user:isa(Member, Sort) :- sortal_sort_rules:on_demand(Member, Sort))).

on_demand(Member, Sort) :-
    ground(Member),
    \+ settled(Member),
    \+ nb_current(sortal_asked, none),
    findall(Sort, ( above(Own, Sort), asked(Member, Own) ), Found),
    sort(Found, Sorts),
    '$member'(Sort, Sorts),
    \+ listed(Member, Sort).

% Each question is asked once during the outermost one, and has no proof while it is being asked.
asked(Member, Sort) :-
    (   nb_current(sortal_asked, Asked), is_trie(Asked)
    ->  true
    ;   trie_new(Asked),
        b_setval(sortal_asked, Asked)
    ),
    (   trie_lookup(Asked, Member-Sort, Answer)
    ->  Answer == true
    ;   trie_insert(Asked, Member-Sort, false),
        \+ \+ ( rule(_, Member, Sort, Body, _, _), proved(Body) ),
        trie_update(Asked, Member-Sort, true)
    ).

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
