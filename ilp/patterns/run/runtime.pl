% What compiled DIAL rules call. A position is an integer: the gap before a token, or the end of a
% document. A value is three terms: two positions, and [] or a text that stands in for theirs.

:- dynamic dial_done/1, dial_kept/3.

%!  dial(?Predicate, ?Doc, ?Start, ?End, ?Fills) is nondet.
%
%   True when a chosen match of Predicate has the characters of Doc from Start to End.
%   Fills is a list of Slot = Text.

dial(Predicate, Doc, Start, End, Fills) :-
    dial_match(Predicate, P, Q, _, Values),
    dial_document(P, Doc),
    dial_offsets(P, Q, Start, End),
    findall(Slot = Text, (member(Slot-Value, Values), dial_filled(Value, Text)), Fills).

%!  dial_fill(?Doc, ?Slot, ?Start, ?End, ?Confidence) is nondet.
%
%   True when the rules fill Slot with the characters of Doc from Start to End.

dial_fill(Doc, Slot, Start, End, Confidence) :-
    dial_output(Predicate),
    dial_match(Predicate, P, Q, Confidence, Values),
    dial_document(P, Doc),
    member(Slot-value(From, To, X), Values),
    dial_filled(value(From, To, X), _),
    ( From < To -> dial_offsets(From, To, Start, End) ; dial_offsets(P, Q, Start, End) ).

dial_match(Predicate, P, Q, Confidence, Values) :-
    dial_predicate(Predicate, Chosen, Width, Rules),
    length([P, Q, Rank|Parts], Width),
    Goal =.. [Chosen, P, Q, Rank|Parts],
    call(Goal),
    ( Rank < Rules -> dial_rule(Predicate, Rank, Slots, Confidence) ; Confidence = 1.0 ),
    ( Parts == [] -> Values = [Predicate-value(P, Q, [])] ; dial_values(Slots, Parts, Values) ).

dial_values([], [], []).
dial_values([Slot|Slots], [From, To, X|Parts], [Slot-value(From, To, X)|Values]) :-
    dial_values(Slots, Parts, Values).

dial_filled(value(From, To, X), Text) :-
    dial_text(From, To, X, Text),
    Text \== ''.

dial_offsets(P, Q, Start, End) :-
    dial_token(P, First, _), span(First, Start, _),
    dial_token(_, Last, Q), span(Last, _, End).

%!  dial_within(+P, ?Q, +Least, +Most) is nondet.
%
%   True when Q is from Least to Most tokens after P, in the same document.

dial_within(P, Q, Least, Most) :-
    Low is P + Least, High is P + Most,
    dial_document(P, Doc),
    between(Low, High, Q),
    dial_document(Q, Doc).

%!  dial_between(+P, ?Inner, +Q) is nondet.
%
%   True when the token at Inner lies between P and Q.

dial_between(P, Inner, Q) :- Last is Q - 1, between(P, Last, Inner).

dial_difference(Small, Large, Difference) :- plus(Small, Difference, Large).

dial_same(One, Other) :- One == Other.

%!  dial_text(+From, +To, +X, -Text) is det.
%
%   Text is that of a value, with one space for any white space between its tokens.

dial_text(From, To, X, Text) :-
    (   X == []
    ->  findall(Piece, dial_piece(From, To, Piece), Pieces), atomic_list_concat(Pieces, Text)
    ;   Text = X
    ).

dial_piece(From, To, Piece) :-
    dial_between(From, P, To),
    dial_token(P, Token, _),
    (   P > From, dial_token(_, Before, P), span(Before, _, End), \+ span(Token, End, _),
        Piece = ' '
    ;   text(Token, Piece)
    ).

%!  dial_join(+From1, +To1, +X1, +From2, +To2, +X2, +Glue, -From, -To, -X) is det.
%
%   The `+` of two values: the range that they span if they are adjacent, or else their texts.

dial_join(F1, T1, X1, F2, T2, X2, Glue, F, T, X) :-
    (   F1-X1 == T1-[] -> F-T-X = F2-T2-X2
    ;   F2-X2 == T2-[] -> F-T-X = F1-T1-X1
    ;   X1-X2-T1 == []-[]-F2 -> F-T-X = F1-T2-[]
    ;   dial_text(F1, T1, X1, One), dial_text(F2, T2, X2, Other),
        atomic_list_concat([One, Glue, Other], X),
        (   F1 == T1 -> F-T = F2-T2
        ;   F2 == T2 -> F-T = F1-T1
        ;   F is min(F1, F2), T is max(T1, T2)
        )
    ).

%!  dial_select(+Name, +Claim, +Keys, :Goal) is nondet.
%
%   True for the answers to Goal that are kept when they are taken in the order of Keys, and each
%   excludes the later ones that share its Claim. Goal starts with a match's two positions.

dial_select(Name, _, _, Goal) :-
    dial_stratum(Name, Goal).

%!  dial_total(+Name, +Least, +Most, :Votes) is nondet.
%
%   True for one of the Votes for each range whose points add up to from Least to Most.

dial_total(Name, _, _, Votes) :-
    dial_stratum(Name, Votes).

% Both aggregate all the answers of a lower stratum. That is done once, from the clause that calls
% them, and ignores the bindings of this call.
dial_stratum(Name, Goal) :-
    (   dial_done(Name)
    ->  true
    ;   current_predicate(Name, Head), clause(Head, Summary), !,
        dial_keep(Summary), assertz(dial_done(Name))
    ),
    arg(1, Goal, P),
    dial_kept(P, Name, Goal).

dial_keep(dial_select(Name, Claim, Keys, Goal)) :-
    findall(Order-Goal, (call(Goal), maplist(dial_key, Keys, Order)), Pairs),
    sort(Pairs, Sorted),
    empty_assoc(Free),
    foldl(dial_claim(Name, Claim), Sorted, Free, _).
dial_keep(dial_total(Name, Least, Most, Votes)) :-
    Votes =.. [_, P, Q, Points|_],
    findall(P-Q-(Points-Votes), Votes, Pairs),
    sort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    forall(( member(P-Q-Group, Groups),
             pairs_keys_values(Group, Each, [First|_]), sum_list(Each, Sum),
             Least =< Sum, Sum =< Most ),
           assertz(dial_kept(P, Name, First))).

dial_key(up(N), N).
dial_key(down(N), Key) :- Key is -N.
dial_key(text(X), Key) :- ( X == [] -> Key = 0 ; atom_string(X, Key) ).

dial_claim(Name, Claim, _-Goal, Taken0, Taken) :-
    Goal =.. [_, P, Q|_],
    (   dial_claims(Claim, P, Q, Wanted),
        \+ ( member(Each, Wanted), get_assoc(Each, Taken0, _) )
    ->  foldl(dial_take, Wanted, Taken0, Taken),
        assertz(dial_kept(P, Name, Goal))
    ;   Taken = Taken0
    ).

dial_claims(start, P, _, [P]).
dial_claims(tokens, P, Q, Wanted) :- Last is Q - 1, P =< Last, numlist(P, Last, Wanted).
dial_claims(document, P, Q, [Doc]) :- P < Q, dial_document(P, Doc).
dial_claims(nothing, P, Q, []) :- P < Q.

dial_take(Key, Taken0, Taken) :- put_assoc(Key, Taken0, taken, Taken).
