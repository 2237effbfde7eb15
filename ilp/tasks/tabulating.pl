:- module(sortal_tabulating, [facts/4]).
:- set_module(base(system)).

/** <module> Predicates of ground facts, as tables
*/

%!  facts(+Name, +Arity, -Values, -Codes) is semidet.
%
%   True when the user's Name/Arity is ground facts alone. Values lists their distinct arguments,
%   and the atom Codes has each argument's place in that list, fact after fact.

facts(Name, Arity, Values, Codes) :-
    functor(Head, Name, Arity),
    current_predicate(user:Name/Arity),
    \+ predicate_property(user:Head, imported_from(_)),
    predicate_property(user:Head, number_of_rules(0)),
    \+ ( user:Head, \+ ground(Head) ),
    trie_new(Seen),
    Count = count(0),
    findall(Place, ( user:Head, arg(_, Head, Value), place(Seen, Count, Value, Place) ), Places),
    atomic_list_concat(Places, ' ', Codes),
    findall(Place-Value, trie_gen(Seen, Value, Place), Pairs),
    trie_destroy(Seen),
    keysort(Pairs, Sorted),
    values(Sorted, Values).

place(Seen, _, Value, Place) :-
    trie_lookup(Seen, Value, Place),
    !.
place(Seen, Count, Value, Place) :-
    arg(1, Count, Place),
    Next is Place + 1,
    nb_setarg(1, Count, Next),
    trie_insert(Seen, Value, Place).

values([], []).
values([_-Value|Pairs], [Value|Values]) :-
    values(Pairs, Values).
