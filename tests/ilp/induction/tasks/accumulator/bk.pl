head([H|_],H).
tail([_|T],T).
empty([]).
cons(H,T,[H|T]).
even(X):-integer(X),X mod 2=:=0.
zero(0).
