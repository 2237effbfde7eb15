:- modeh(1,p(+l)). :- modeb(1,has(+l,#e)).
has(L,E) :- memberchk(E,L).
