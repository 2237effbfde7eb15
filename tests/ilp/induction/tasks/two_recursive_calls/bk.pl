leaf(nil).
left(t(L,_,_),L).
right(t(_,_,R),R).
label(t(_,X,_),X).
zero(0).
one(1).
up(X,Y):-integer(X),Y is X+1.
add(X,Y,Z):-integer(X),integer(Y),Z is X+Y.
