app([],[a],[a]).
app([],[],[]).
app([a],[b],[a,b]).
app([a,b],[c],[a,b,c]).
app([c,b,a],[],[c,b,a]).
app([b],[c,d],[b,c,d]).
