:- modeh(1,r(+n,-n)). :- modeb(*,start(+n,-n)). :- modeb(*,link(+n,-n)). :- modeb(*,r(+n,-n)).
start(s,a). start(t,c). start(u,x).
e(a,b). e(b,c). e(c,d). e(d,e). e(e,f). e(f,g). e(g,h). e(h,i). e(i,j). e(x,y). e(y,z).
link(X,Y) :- e(X,Y).
:- set(clauselength,3).
:- modeb(*,far(+n,-n)). :- modeb(*,near(+n,-n)). :- modeb(*,mid(+n,-n)).
near(s,b). near(s,c). near(t,d). mid(s,d). mid(s,f). mid(u,z). far(s,j). far(t,h).
