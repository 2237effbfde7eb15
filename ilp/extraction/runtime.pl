% Sortal's runtime. With a model and the facts of some documents, fill/5 proves what
% `sortal extract` finds.

:- if(\+ current_predicate(fill/5)).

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
    document(Doc),
    slot(Slot, Predicate, Decoder, Threshold),
    findall(Vote, sortal_vote(Predicate, Doc, Vote), Votes),
    keysort(Votes, Sorted),
    group_pairs_by_key(Sorted, BySpan),
    maplist(sortal_tally, BySpan, Tallies),
    sortal_chances(Decoder, Tallies, Chances),
    maplist(sortal_rank, Tallies, Chances, Ranks),
    msort(Ranks, Ranked),
    sortal_choose(Decoder, Ranked, Chosen),
    member(rank(_, _, _, Start, _, End, Confidence), Chosen),
    Confidence >= Threshold.

% Each clause votes once for each span that it covers.
sortal_vote(Predicate, Doc, Place-Strength) :-
    Head =.. [Predicate, Doc, Span],
    clause(Head, Body),
    sortal_strength(Body, Strength),
    findall(at(Start, End, Text), (Body, span(Span, Start, End), text(Span, Text)), Places),
    sort(Places, Distinct),
    member(Place, Distinct).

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
    findall(Text-Odds, member(tally(at(_, _, Text), _, _, Odds), Tallies), Pairs),
    pairs_keys_values(Pairs, Texts, Everything),
    sum_list(Everything, Sum),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, ByText),
    list_to_assoc(ByText, Pools),
    maplist(sortal_share(Pools, Sum), Texts, Chances).
sortal_chances(many, Tallies, Chances) :-
    findall(Chance, (member(tally(_, _, _, Odds), Tallies), Chance is Odds / (1 + Odds)), Chances).

sortal_share(Pools, Sum, Text, Chance) :-
    get_assoc(Text, Pools, Pool),
    sum_list(Pool, Odds),
    Chance is Odds / (1 + Sum).

% The best sorts first: the most confident, then the earliest, then the longest.
sortal_rank(tally(at(Start, End, _), Doubt, Total, _), Chance, Rank) :-
    Confidence is floor((1 - Doubt * (1 - Chance)) * 10000 + 0.5) / 10000.0,
    Lack is 1 - Confidence, Against is 0.0 - Total, Shortness is -End,
    Rank = rank(Lack, Doubt, Against, Start, Shortness, End, Confidence).

sortal_choose(one, [Best|_], [Best]).
sortal_choose(many, [], []).
sortal_choose(many, [Best|Others], [Best|Chosen]) :-
    exclude(sortal_overlap(Best), Others, Apart),
    sortal_choose(many, Apart, Chosen).

sortal_overlap(rank(_, _, _, Start1, _, End1, _), rank(_, _, _, Start2, _, End2, _)) :-
    Start1 < End2,
    Start2 < End1.

:- endif.
