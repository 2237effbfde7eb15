p([a,k]).
p([b,k,c]).
p([c,a,k]).
p([a,b,k]).
p([b,k]).
