head([H|_],H).
tail([_|T],T).
empty([]).
cons(H,T,[H|T]).
differ(X,Y):-integer(X),integer(Y),X=\=Y.
even(X):-integer(X),X mod 2=:=0.
