% Sortal's runtime for models with records. With runtime.pl, record_fill/7 proves the rows of
% `sortal extract`.

:- if(\+ current_predicate(record_fill/7)).

%!  record_fill(?Doc, ?Template, ?Record, ?Slot, ?Start, ?End, ?Confidence) is nondet.
%
%   True when the model fills Slot, in Doc's record of this Template and number, with the
%   characters from Start to End.

record_fill(Doc, Template, 1, Slot, Start, End, Confidence) :-
    sortal_default(Template),
    current_predicate(slot/4),
    sortal_slot_fill(Doc, Slot, Start, End, Confidence),
    \+ sortal_in_records(Slot).
record_fill(Doc, Template, Record, Slot, Start, End, Confidence) :-
    sortal_all(sortal_relation(_, _, _, _), Relations),
    document(Doc),
    lists:member(sortal_relation(Template, Slots, Predicate, Threshold), Relations),
    length(Slots, Arity),
    sortal_tuples(Predicate, Arity, Doc, Ranked),
    findall(Extents-C,
            (distinct(Texts, lists:member(tuple(Extents, Texts, C), Ranked)), C >= Threshold),
            Chosen),
    msort(Chosen, Ordered),
    lists:nth1(Record, Ordered, Places-Confidence),
    pairs_keys_values(Pairs, Slots, Places),
    lists:member(Slot-(Start-End), Pairs).
record_fill(Doc, Template, Record, Slot, Start, End, Confidence) :-
    sortal_all(sortal_merge(_, _, _), [sortal_merge(Slots, Predicate, Threshold)]),
    document(Doc),
    findall((A-B)-(S-C), (lists:member(S, Slots), sortal_slot_fill(Doc, S, A, B, C)), Fills),
    pairs_keys(Fills, Repeated),
    sort(Repeated, Spans),
    sortal_tuples(Predicate, 2, Doc, Links),
    sortal_groups(Spans, Links, Threshold, Groups),
    sortal_named(Doc, Groups, Named),
    lists:member(Template-Records, Named),
    lists:nth1(Record, Records, Group),
    lists:member(Start-End, Group),
    lists:member((Start-End)-(Slot-Confidence), Fills).

% The model's declarations of one kind, of which it may have none.
sortal_all(Fact, Facts) :-
    functor(Fact, Name, Arity),
    findall(Fact, (current_predicate(Name/Arity), Fact), Facts).

sortal_default(Template) :-
    sortal_all(sortal_template(_), Facts),
    lists:last([sortal_template(main)|Facts], sortal_template(Template)).

sortal_in_records(Slot) :-
    sortal_all(sortal_relation(_, _, _, _), Relations),
    sortal_all(sortal_merge(_, _, _), Merges),
    (   lists:member(sortal_relation(_, Slots, _, _), Relations)
    ;   lists:member(sortal_merge(Slots, _, _), Merges)
    ),
    memberchk(Slot, Slots).

% The tuples that the clauses of Predicate cover, the best first.
sortal_tuples(Predicate, Arity, Doc, Tuples) :-
    findall(Vote, sortal_tuple_vote(Predicate, Arity, Doc, Vote), Votes),
    sortal_ranked(many, Doc, Votes, Ranked),
    findall(tuple(Extents, Texts, C), lists:member(rank(_, _, _, Extents-Texts, _, _, C), Ranked),
            Tuples).

sortal_tuple_vote(Predicate, Arity, Doc, at(Place, 0, tuple)-Strength) :-
    length(Spans, Arity),
    Head =.. [Predicate, Doc|Spans],
    clause(Head, Body),
    sortal_strength(Body, Strength),
    findall(Extents-Texts, (Body, maplist(sortal_extent, Spans, Extents, Texts)), Places),
    sort(Places, Distinct),
    lists:member(Place, Distinct).

sortal_extent(Span, Start-End, Text) :- span(Span, Start, End), text(Span, Text).

% Each span joins the group of the earlier span that it has the best link with, or opens one.
sortal_groups(Spans, Tuples, Threshold, Groups) :-
    findall(Later-(C-Earlier),
            (lists:member(tuple([Earlier, Later], _, C), Tuples), C >= Threshold), Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Grouped),
    list_to_assoc(Grouped, Links),
    empty_assoc(None),
    foldl(sortal_join(Links), Spans, None, Joined),
    assoc_to_values(Joined, Openers),
    pairs_keys_values(Members, Openers, Spans),
    keysort(Members, ByOpener),
    group_pairs_by_key(ByOpener, Keyed),
    pairs_values(Keyed, Groups).

sortal_join(Links, Span, Openers0, Openers) :-
    findall(C-Earlier-First,
            (   get_assoc(Span, Links, Own),
                lists:member(C-Earlier, Own),
                get_assoc(Earlier, Openers0, First)
            ),
            Options),
    ( lists:max_member(_-_-Best, Options) -> Opener = Best ; Opener = Span ),
    put_assoc(Span, Openers0, Opener, Openers).

% A group has the template that its spans are most confident of, the first on a tie.
sortal_named(Doc, Groups, Named) :-
    sortal_all(sortal_record(_, _), Kinds),
    findall(Name-Tuples,
            (lists:member(sortal_record(Name, P), Kinds), sortal_tuples(P, 1, Doc, Tuples)),
            Chances),
    findall(Name-Group, (lists:member(Group, Groups), sortal_likeliest(Chances, Group, Name)),
            Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Named).

sortal_likeliest([], _, Name) :- !, sortal_default(Name).
sortal_likeliest(Chances, Group, Likeliest) :-
    findall(Lack-Name,
            (   lists:member(Name-Tuples, Chances),
                aggregate_all(sum(-round(C * 10000)),
                              (lists:member(Span, Group), memberchk(tuple([Span], _, C), Tuples)),
                              Lack)
            ),
            Totals),
    keysort(Totals, [_-Likeliest|_]).

:- endif.
