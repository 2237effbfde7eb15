% Sortal's runtime. With a model and the facts of some documents, fill/5 proves what
% `sortal extract` finds.

:- if(\+ current_predicate(fill/5)).

:- use_module(library(lists), []).  % A model may have a member/2 of its own.

%!  rule(+Label) is det.
%
%   Always true. As a clause's first goal, it ties the clause to its rule/4 fact.

rule(_).

%!  kind_of(?Sort, ?General) is nondet.
%
%   True when a chain of one or more subsort/2 facts leads from Sort to General.

kind_of(Sort, General) :-
    (   nonvar(Sort)
    ->  distinct(General, sortal_above(Sort, General))
    ;   distinct(Sort-General, sortal_below(General, Sort))
    ).

sortal_above(Sort, General) :-
    subsort(Sort, Parent),
    ( General = Parent ; sortal_above(Parent, General) ).

sortal_below(General, Sort) :-
    subsort(Child, General),
    ( Sort = Child ; sortal_below(Child, Sort) ).

%!  fill(?Doc, ?Slot, ?Start, ?End, ?Confidence) is nondet.
%
%   True when the model fills Slot with the characters of Doc from Start to End.

fill(Doc, Slot, Start, End, Confidence) :-
    (   current_predicate(sortal_in_records/1)
    ->  record_fill(Doc, _, _, Slot, Start, End, Confidence)
    ;   sortal_slot_fill(Doc, Slot, Start, End, Confidence)
    ).
fill(Doc, Slot, Start, End, Confidence) :-
    current_predicate(dial_fill/5),
    dial_fill(Doc, Slot, Start, End, Confidence).

sortal_slot_fill(Doc, Slot, Start, End, Confidence) :-
    document(Doc),
    slot(Slot, _, _, _),
    \+ sortal_exclusive(Slot),
    sortal_own_fill(Doc, Slot, Start, End, Confidence).
sortal_slot_fill(Doc, Slot, Start, End, Confidence) :-
    \+ \+ sortal_exclusive(Slot),
    document(Doc),
    findall(rank(Lack, A, Shortness, A, Rival, B, C),
            (   sortal_exclusive(Rival),
                sortal_own_fill(Doc, Rival, A, B, C),
                Lack is 1 - C, Shortness is -B
            ),
            Ranks),
    msort(Ranks, Ranked),
    sortal_choose(many, Doc, Ranked, Chosen),
    lists:member(rank(_, _, _, Start, Slot, End, Confidence), Chosen).

sortal_exclusive(Slot) :-
    current_predicate(sortal_candidates/2),
    sortal_candidates(Slot, exclusive).

% What a slot takes by itself.
sortal_own_fill(Doc, Slot, Start, End, Confidence) :-
    slot(Slot, Predicate, Decoder, Threshold),
    findall(Vote, sortal_vote(Predicate, Doc, Vote), Votes),
    sortal_ranked(Decoder, Doc, Votes, Ranked),
    sortal_choose(Decoder, Doc, Ranked, Chosen),
    lists:member(rank(_, _, _, Start, _, End, Confidence), Chosen),
    Confidence >= Threshold.

sortal_ranked(Decoder, Doc, Votes, Ranked) :-
    keysort(Votes, Sorted),
    group_pairs_by_key(Sorted, BySpan),
    maplist(sortal_tally, BySpan, Tallies),
    findall(Rank, sortal_contest(Decoder, Doc, Tallies, Rank), Ranks),
    msort(Ranks, Ranked).

% The spans of each referent have a contest of their own.
sortal_contest(distinct, Doc, Tallies, Rank) :-
    !,
    findall(Key-Tally,
            (   lists:member(Tally, Tallies),
                Tally = tally(at(Start, End, _), _, _, _),
                sortal_referent(Doc, Start, End, Key)
            ),
            Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    lists:member(_-Rivals, Groups),
    sortal_contest(one, Doc, Rivals, Rank).
sortal_contest(Decoder, _, Tallies, Rank) :-
    sortal_chances(Decoder, Tallies, Chances),
    maplist(sortal_rank, Tallies, Chances, Ranks),
    lists:member(Rank, Ranks).

sortal_referent(Doc, Start, End, Key) :-
    format(atom(Span), '~w#~w-~w', [Doc, Start, End]),
    ( referent(Span, Own) -> Key = Own ; Key = Start-End ).

% Each clause votes once for each span that it covers.
sortal_vote(Predicate, Doc, Place-Strength) :-
    Head =.. [Predicate, Doc, Span],
    clause(Head, Body),
    sortal_strength(Body, Strength),
    findall(at(Start, End, Text), (Body, span(Span, Start, End), text(Span, Text)), Places),
    sort(Places, Distinct),
    lists:member(Place, Distinct).

sortal_strength((rule(Label), _), Strength) :-
    !,
    once(rule(Label, Strength, _, _)).
sortal_strength(_, confidence(1)).

% Doubt is the chance that all the clauses with a confidence are wrong. Weights add up to log odds.
sortal_tally(Place-Strengths, tally(Place, Doubt, Total, Odds)) :-
    foldl(sortal_count, Strengths, 1.0-0.0, Doubt-Total),
    (   memberchk(weight(_), Strengths)
    ->  Odds is exp(max(-50.0, min(50.0, Total)))
    ;   Odds = 0.0
    ).

sortal_count(confidence(C), Doubt0-Total, Doubt-Total) :- Doubt is Doubt0 * (1 - C).
sortal_count(weight(W), Doubt-Total0, Doubt-Total) :- Total is Total0 + W.

% For one filler, all spans compete with each other and with "none", and equal texts pool.
sortal_chances(one, Tallies, Chances) :-
    findall(Text-Odds, lists:member(tally(at(_, _, Text), _, _, Odds), Tallies), Pairs),
    pairs_keys_values(Pairs, Texts, Everything),
    sum_list(Everything, Sum),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, ByText),
    maplist(sortal_pool, ByText, Pooled),
    list_to_assoc(Pooled, Pools),
    maplist(sortal_share(Pools, Sum), Texts, Chances).
sortal_chances(many, Tallies, Chances) :-
    maplist(sortal_chance, Tallies, Chances).

sortal_chance(tally(_, _, _, Odds), Chance) :- Chance is Odds / (1 + Odds).

sortal_pool(Text-Pool, Text-Odds) :- sum_list(Pool, Odds).

sortal_share(Pools, Sum, Text, Chance) :-
    get_assoc(Text, Pools, Odds),
    Chance is Odds / (1 + Sum).

% The best sorts first: the most confident, then the earliest, then the longest.
sortal_rank(tally(at(Start, End, _), Doubt, Total, _), Chance, Rank) :-
    Confidence is floor((1 - Doubt * (1 - Chance)) * 10000 + 0.5) / 10000.0,
    Lack is 1 - Confidence, Against is 0.0 - Total, Shortness is -End,
    Rank = rank(Lack, Doubt, Against, Start, Shortness, End, Confidence).

sortal_choose(one, _, [Best|_], [Best]).
sortal_choose(distinct, Doc, Ranked, Chosen) :-
    Rank = rank(_, _, _, Start, _, End, _),
    findall(Rank,
            distinct(Key, (lists:member(Rank, Ranked), sortal_referent(Doc, Start, End, Key))),
            Best),
    sortal_choose(many, Doc, Best, Chosen).
sortal_choose(many, _, Ranked, Chosen) :-
    empty_assoc(Taken),
    sortal_apart(Ranked, Taken, Chosen).

% Taken holds the offset of each character that a better span has.
sortal_apart([], _, []).
sortal_apart([Rank|Ranks], Taken0, Chosen) :-
    Rank = rank(_, _, _, Start, _, End, _),
    Last is End - 1,
    numlist(Start, Last, Offsets),
    (   foldl(sortal_take, Offsets, Taken0, Taken)
    ->  Chosen = [Rank|Others]
    ;   Chosen = Others, Taken = Taken0
    ),
    sortal_apart(Ranks, Taken, Others).

sortal_take(Offset, Taken0, Taken) :-
    \+ get_assoc(Offset, Taken0, _),
    put_assoc(Offset, Taken0, taken, Taken).

:- endif.
