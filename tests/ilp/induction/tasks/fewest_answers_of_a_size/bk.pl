head([H|_], H).
tail([_|T], T).
element([X|_], X).
element([_|T], X) :- element(T, X).
