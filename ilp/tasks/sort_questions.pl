% Sortal's answers to isa/2 for terms that it does not list. isa_rule(Member, Sort, Body) is one of
% the program's clauses for isa/2, and isa_above(Own, Sort) has the sorts at or above the rules' own.

:- dynamic isa_rule/3, isa_above/2, isa_settled/1.

isa_on_demand(Member, Sort) :-
    \+ nb_current(isa_asked, none),
    (   ground(Member)
    ->  \+ isa_settled(Member),
        findall(Sort, ( isa_above(Own, Sort), isa_asked(Member, Own) ), Found),
        sort(Found, Sorts),
        '$member'(Sort, Sorts)
    ;   isa_above(Own, Sort),
        isa_constructor(Pattern, Own, Body),
        Member = Pattern,
        user:Body
    ),
    \+ ( ground(Member), isa_listed(Member, Sort) ).

isa_listed(Member, Sort) :-
    b_setval(isa_asked, none),
    user:isa(Member, Sort).

% A rule that builds members out of members, as for s(N), may have no end of them.
isa_constructor(Pattern, Sort, Body) :-
    isa_rule(Pattern, Sort, Body),
    compound(Pattern),
    \+ \+ ( isa_goal(Body, isa(Part, _)), var(Part), \+ unify_with_occurs_check(Part, Pattern) ).

isa_goal(Body, Goal) :-
    nonvar(Body),
    ( Body = (A, B) -> ( isa_goal(A, Goal) ; isa_goal(B, Goal) ) ; Body = Goal ).

% A question has no proof while it is being asked. A failure is remembered until the next success.
isa_asked(Member, Sort) :-
    (   nb_current(isa_asked, Asked), is_trie(Asked)
    ->  true
    ;   trie_new(Asked),
        trie_insert(Asked, successes, 0),
        b_setval(isa_asked, Asked)
    ),
    trie_lookup(Asked, successes, Before),
    (   trie_lookup(Asked, Member-Sort, Answer),
        ( atom(Answer) ; Answer == Before )
    ->  Answer == true
    ;   trie_update(Asked, Member-Sort, open),
        (   \+ \+ ( isa_rule(Member, Sort, Body), isa_proved(Body, Member) )
        ->  trie_update(Asked, Member-Sort, true),
            trie_lookup(Asked, successes, Count),
            Next is Count + 1,
            trie_update(Asked, successes, Next)
        ;   trie_update(Asked, Member-Sort, Before),
            fail
        )
    ).

% A rule about numbers is tried on atoms too, and with no value at all. A goal that cannot take its
% arguments fails, unless it might thereby lose other members.
isa_proved(Body, Member) :-
    (   nonvar(Body), Body = (A, B), \+ ( isa_goal(Body, Goal), Goal == ! )
    ->  isa_proved(A, Member),
        isa_proved(B, Member)
    ;   catch(user:Body, error(Error, Context), isa_unsuitable(Error, Context, Member))
    ).

isa_unsuitable(Error, Context, Member) :-
    Error \= instantiation_error,
    \+ ( functor(Error, Kind, _),
         memberchk(Kind, [type_error, domain_error, evaluation_error]),
         ( ground(Member) ; isa_settled(_) ) ),
    throw(error(Error, Context)).
