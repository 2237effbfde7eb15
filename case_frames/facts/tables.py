"""Documents as facts about tokens, spans, mentions and frames. See `docs/reference/facts.md`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from itertools import compress

import numpy as np

from case_frames.documents import Annotation
from case_frames.facts.entities import apply_vote, named_in
from case_frames.facts.events import PLACE_FACTS, asks_for_places
from case_frames.facts.names import event_names, span_name
from case_frames.facts.optional import OPTIONAL, ROWS, SENTENCE_TEXT
from case_frames.facts.sorts import add_sorts, links_above, reads_hierarchy
from case_frames.facts.tokens import Tokens
from case_frames.facts.values import SPAN_VALUES, ValueFacts
from case_frames.semantics.structures import Analysis, Word
from prolog.interning import Ids, Indicator, Tables, number_rows, ranges
from prolog.terms import Clause, Compound, Term, compound, subterms
from sorts import Hierarchy
from sorts.statements import Constant

WINDOW = 3  # The tokens before and after a span that are its context.
LONGEST_SPAN = 60  # Tokens. A longer mention has no facts about what is inside it.
NEAREST_ALIASES = 12  # On each side. Without a bound, a name used n times would give n² facts.
ENDING = 3  # Letters.
ANNOTATION_FACTS = "annotation", "annotation_start", "annotation_end", "annotation_part"


class Facts:
    """The facts of some analysed documents. Rules can also ask about further spans of tokens."""

    def __init__(self, analyses: Sequence[Analysis], hierarchy: Hierarchy) -> None:
        self.analyses, self.hierarchy = analyses, hierarchy
        self.tables = Tables()
        self.tokens = Tokens(analyses)
        self.symbols = symbols = self.tables.symbols
        self.names = [analysis.document.id for analysis in analyses]
        self.document_ids = symbols.ids(self.names)
        places = zip(self.tokens.document.tolist(), self.tokens.start.tolist(), strict=True)
        self.token_ids = symbols.ids(f"{self.names[number]}#t{start}" for number, start in places)
        self._owner = np.full(len(symbols), -1)
        self._owner[self.token_ids] = self.tokens.document
        self._extents = (-1, -1), np.empty((3, 0), np.int32)  # With its symbol and span counts.
        self._linked: set[str] = set()  # The sorts whose links are facts.
        self._members: dict[Constant, int] = {}  # The ids of the members whose sorts are facts.
        self._searched = 0  # The symbols that were looked up among the members.
        self._taken: set[Indicator] = set()  # The optional facts that the user's clauses replace.
        self._events_are_placed = False
        self.left_to_vote: Collection[Indicator] = ()  # An export writes these of names later.
        self.values = ValueFacts(analyses, self.tables)
        self.tables.add("document", self.document_ids)
        self._add_tokens()
        for name in ANNOTATION_FACTS:
            self.tables.add_terms(name, 2, ())
        self._add_mentions()
        self._add_frames()
        self._add_members()

    def add_hierarchy(self) -> None:
        """Add every member and every link above the user's sorts.

        Until then there are only the members that are arguments of other facts, and the links
        above the sorts in use, so that a batch does not grow with the hierarchy.
        """
        self.symbols.ids(self.hierarchy.members)
        self._add_members()
        links = links_above(self.hierarchy.own_sorts, self.hierarchy.parents, self._linked)
        self.tables.add_terms("subsort", 2, links)

    def prepare_for(self, clauses: Sequence[Clause]) -> None:
        """Add what these clauses may ask about, except the optional facts that they define."""
        heads = {c.head.indicator for c in clauses if isinstance(c.head, Compound)}
        self._taken |= heads.intersection(OPTIONAL)
        for key in self._taken:
            self.tables.rows.pop(key, None)
        parts = (part for c in clauses for part in subterms((c.head, *c.body)))
        names = {p.name if isinstance(p, Compound) else p for p in parts if type(p) is not tuple}
        self.provide([key for key in OPTIONAL if key[0] in names])
        if asks_for_places(clauses, self.tables.rows):
            self.provide(PLACE_FACTS)
        if any(reads_hierarchy(clause, self.tables) for clause in clauses):
            self.add_hierarchy()

    def provide(self, wanted: Collection[Indicator] | None = None) -> None:
        """Add the optional facts among these, or all, and extend any `PLACE_FACTS` to events."""
        wanted = (*OPTIONAL, *PLACE_FACTS) if wanted is None else wanted
        if not self._events_are_placed and any(key in wanted for key in PLACE_FACTS):
            self._place_events()
        for key in OPTIONAL:
            if key not in wanted or key in self.tables or key in self._taken:
                continue
            if key == SENTENCE_TEXT:
                things = np.unique(self.tables.rows["span", 3][:, 0]).astype(np.intp)
                things = things[~np.isin(things, self._event_ids)]
                self._add_sentences(things, self.document_of(things), self.extents(things)[0])
                self._add_sentences(self._event_ids, *self._event_extents()[:2])
            elif key in SPAN_VALUES:
                self.values.provide(key)
            else:
                rows = [row for each in self.analyses for row in ROWS[key](each, self.hierarchy)]
                self.tables.add_terms(*key, rows)
        self._add_members()

    def _event_extents(self) -> Ids:
        """Three rows: the document, the start and the end of each event's word."""
        numbered = enumerate(self.analyses)
        rows = [(n, *each.words[frame.word][:2]) for n, each in numbered for frame in each.frames]
        return np.array(rows, np.intp).reshape(-1, 3).T

    def _place_events(self) -> None:
        self._events_are_placed, ids, tokens = True, self._event_ids, self.tokens
        document, start, end = self._event_extents()
        self.document_of(ids)
        self._owner[ids] = document
        self._add_extents(ids, document, start, end)
        first, last = tokens.covering(document, start, end)
        number = tokens.ordinal(tokens.starts_sentence)[first]
        self.tables.add("sentence_number", ids, self.symbols.integers(number))
        self.tables.add("head_token", ids, self.token_ids[last])

    def _add_sentences(self, ids: Ids, document: Ids, start: Ids) -> None:
        """The text of the sentence in which each of these starts, with single spaces."""
        tokens, starts = self.tokens, self.tokens.starts_sentence
        first, last = np.flatnonzero(starts), np.flatnonzero(np.roll(starts, -1))
        places = zip(tokens.document[first], tokens.start[first], tokens.end[last], strict=True)
        texts = (" ".join(tokens.documents[n].text[a:b].split()) for n, a, b in places)
        token, _ = tokens.covering(document, start, start + 1)
        sentence = np.searchsorted(first, token, "right") - 1
        self.tables.add(SENTENCE_TEXT[0], ids, self.symbols.ids(texts)[sentence])

    def without_members(self, tables: Tables) -> Tables:
        """These facts, or more that share their symbols, without the sorts of members.

        Nor do they have what is `left_to_vote`.
        """
        own, isa = copy(tables), tables.rows["isa", 2]
        own.rows = tables.rows | {("isa", 2): isa[~np.isin(isa[:, 0], [*self._members.values()])]}
        named = [each for a in self.analyses for each in named_in(a)] if self.left_to_vote else []
        apply_vote(own, self.left_to_vote, named, None)
        return own

    def spans(self, document: Ids, start: Ids, end: Ids) -> Ids:
        """The ids of some ranges of characters, whose facts are added if they are new."""
        distinct, which = number_rows([document, start, end], len(document))
        document, start, end = document[distinct], start[distinct], end[distinct]
        ids = self._span_ids(document, start, end)
        new = self.document_of(ids) < 0
        self._owner[ids] = document
        self._add_span_facts(ids[new], document[new], start[new], end[new])
        self._add_members()
        return ids[which]

    def annotate(self, annotations: Iterable[tuple[int, Annotation]]) -> None:
        """Label spans of the documents with these numbers. A span grows to whole tokens."""
        rows = {(n, each.start, each.end, self.symbols.id(each.slot)) for n, each in annotations}
        document, start, end, label = np.array(sorted(rows), np.intp).reshape(-1, 4).T
        first, last = self.tokens.covering(document, start, end)
        first, last, label = (column[first <= last] for column in (first, last, label))
        tokens, (span, token) = self.tokens, ranges(first, last - first + 1)
        spans = self.spans(tokens.document[first], tokens.start[first], tokens.end[last])
        things = spans, *(self.token_ids[places] for places in (first, last, token))
        labels = label, label, label, label[span]
        for name, *columns in zip(ANNOTATION_FACTS, things, labels, strict=True):
            self._add_distinct(name, *columns)

    def document_of(self, ids: Ids) -> Ids:
        """The number of the document that each span or token is in, and -1 for other terms."""
        if missing := len(self.symbols) - len(self._owner):
            self._owner = np.pad(self._owner, (0, missing), constant_values=-1)
        return self._owner[ids]

    def entities(self, ids: Ids) -> Ids:
        """The main mention of each mention's entity, and -1 for other terms and for -1."""
        main = np.full(len(self.symbols) + 1, -1)
        main[self.mention_ids] = self.mention_ids[self._entity]
        return main[ids]

    def extents(self, ids: Ids) -> Ids:
        """Three rows: the start, the end and the id of the text of each span or token."""
        spans, texts = self.tables.rows["span", 3], self.tables.rows["text", 2]
        if self._extents[0] != (size := (len(self.symbols), len(spans))):
            extents = np.zeros((3, len(self.symbols)), np.int32)
            extents[:2, spans[:, 0]] = self.symbols.numbers(spans[:, 1:].T.astype(np.intp))
            extents[2, texts[:, 0]] = texts[:, 1]
            self._extents = size, extents
        return self._extents[1][:, ids].astype(np.intp)

    def _span_ids(self, document: Ids, start: Ids, end: Ids) -> Ids:
        places = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
        return self.symbols.ids(span_name(self.names[number], a, b) for number, a, b in places)

    def _add_extents(self, ids: Ids, document: Ids, start: Ids, end: Ids) -> list[str]:
        """Add `text/2` and `span/3`, and return the texts."""
        tokens, symbols, add = self.tokens, self.symbols, self.tables.add
        places = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
        texts = [tokens.documents[number].text[a:b] for number, a, b in places]
        add("text", ids, symbols.ids(texts))
        add("span", ids, symbols.integers(start), symbols.integers(end))
        return texts

    def _add_span_facts(self, ids: Ids, document: Ids, start: Ids, end: Ids) -> None:
        tokens, symbols, add = self.tokens, self.symbols, self.tables.add
        texts = self._add_extents(ids, document, start, end)
        names = map(self.names.__getitem__, document.tolist())
        self.values.add_spans(zip(names, start.tolist(), end.tolist(), strict=True))
        if SENTENCE_TEXT in self.tables:
            self._add_sentences(ids, document, start)
        add("wording", ids, symbols.ids(" ".join(text.lower().split()) for text in texts))
        first, last = tokens.covering(document, start, end)
        self._add_context(ids, first, last)
        self._add_layout(ids, first, last)
        short = last - first < LONGEST_SPAN
        self._add_inside(ids[short], first[short], last[short])
        self._add_repeats(ids[short], first[short], last[short])

    def _add_context(self, ids: Ids, first: Ids, last: Ids) -> None:
        tokens, symbols, add = self.tokens, self.symbols, self.tables.add
        document = tokens.document[first]
        opening, closing = tokens.first_token[document], tokens.first_token[document + 1]
        add("first_token", ids, self.token_ids[first])
        add("last_token", ids, self.token_ids[last])
        add("token_count", ids, symbols.integers(last - first + 1))
        for distance in range(1, WINDOW + 1):
            for name, place in ("token_before", first - distance), ("token_after", last + distance):
                real = (opening <= place) & (place < closing)
                label = np.full(real.sum(), symbols.id(distance))
                add(name, ids[real], label, self.token_ids[place[real]])

    def _add_layout(self, ids: Ids, first: Ids, last: Ids) -> None:
        tokens, symbols, add = self.tokens, self.symbols, self.tables.add
        units = {
            "line": tokens.starts_line,
            "sentence": tokens.starts_sentence,
            "paragraph": tokens.starts_paragraph,
        }
        for unit, starts in units.items():
            number = tokens.ordinal(starts)
            add(f"{unit}_number", ids, symbols.integers(number[first]))
            add(f"starts_{unit}", ids[starts[first]])
            add(f"ends_{unit}", ids[np.roll(starts, -1)[last]])
            add(f"crosses_{unit}", ids[number[first] != number[last]])
        openers = tokens.opener(tokens.starts_line)
        opener = openers[first]
        add("line_opener", ids, self.token_ids[opener])
        above = ~tokens.starts_document[opener]
        add("opener_above", ids[above], self.token_ids[openers[opener[above] - 1]])
        line_starts = np.append(np.flatnonzero(tokens.starts_line), 0)
        following = line_starts[np.cumsum(tokens.starts_line)[last]]
        below = ~tokens.starts_document[following]
        add("opener_below", ids[below], self.token_ids[following[below]])
        add("indented", ids[tokens.indented[opener]])

    def _add_inside(self, ids: Ids, first: Ids, last: Ids) -> None:
        tokens, symbols, add = self.tokens, self.symbols, self.tables.add
        span, token = ranges(first, last - first + 1)
        add("contains", ids[span], self.token_ids[token])
        extents = zip(first.tolist(), last.tolist(), strict=True)
        shapes = (" ".join(tokens.shape[a : b + 1]) for a, b in extents)
        add("form", ids, symbols.ids(shapes))

        # The head is the last token that depends on nothing inside the span.
        governor = self.governor[token]
        outward = (governor < first[span]) | (governor > last[span])
        outward |= tokens.word[governor] == tokens.word[token]
        head = last.copy()
        wordy = np.array([text[0].isalnum() for text in tokens.text], bool)[token]
        head[span[outward & wordy]] = token[outward & wordy]
        add("head_token", ids, self.token_ids[head])
        add("governor", ids, self.token_ids[self.governor[head]])

        mention = self._innermost_mentions()[head]
        found = mention >= 0
        add("overlaps", ids[found], self.mention_ids[mention[found]])
        firsts, lasts = self.mention_tokens
        for name, ends, own in ("starts", firsts, first), ("ends", lasts, last):
            for kind in ("name", "nominal", "value"):
                hit = np.isin(own, ends[self.mention_kinds == kind])
                add(f"{name}_mention", ids[hit], np.full(hit.sum(), symbols.id(kind)))

    def _innermost_mentions(self) -> Ids:
        """For each token, the shortest mention that holds it, or -1. Clauses do not count."""
        first, last = self.mention_tokens
        usable = np.flatnonzero((self.mention_kinds != "clause") & (last - first < LONGEST_SPAN))
        longest_first = usable[np.argsort((first - last)[usable], kind="stable")]
        mention, token = ranges(first[longest_first], (last - first + 1)[longest_first])
        innermost = np.full(len(self.tokens), -1)
        innermost[token] = longest_first[mention]
        return innermost

    def _add_repeats(self, ids: Ids, first: Ids, last: Ids) -> None:
        """How often the same words occur in the document, and which occurrence this is."""
        tokens, symbols, add = self.tokens, self.symbols, self.tables.add
        occurrence, occurrences = np.ones(len(ids), np.intp), np.ones(len(ids), np.intp)
        alive, phrase = np.arange(len(tokens)), tokens.document
        for extra in range(LONGEST_SPAN):
            inside = alive + extra < tokens.first_token[tokens.document[alive] + 1]
            alive, phrase = alive[inside], phrase[inside]
            _, phrase = number_rows([phrase, self.word_ids[alive + extra]], len(alive))
            total = np.bincount(phrase)
            alive, phrase = alive[total[phrase] > 1], phrase[total[phrase] > 1]
            if not len(alive):
                break
            order = np.argsort(phrase, kind="stable")
            rank = np.empty(len(alive), np.intp)
            rank[order] = np.arange(len(alive)) - np.searchsorted(phrase[order], phrase[order])
            asked = np.flatnonzero((last - first == extra) & np.isin(first, alive))
            place = np.searchsorted(alive, first[asked])
            occurrence[asked], occurrences[asked] = rank[place] + 1, total[phrase[place]]
        add("first_occurrence", ids[occurrence == 1])
        add("occurrences", ids, symbols.integers(occurrences))

    def _add_tokens(self) -> None:
        tokens, ids, symbols, add = self.tokens, self.token_ids, self.symbols, self.tables.add

        def of_word(value: Callable[[Word], str]) -> Ids:
            return symbols.ids(map(value, tokens.words))[tokens.word]

        self.word_ids = symbols.ids(tokens.lower)
        add("token", self.document_ids[tokens.document], ids)
        add("text", ids, symbols.ids(tokens.text))
        add("span", ids, symbols.integers(tokens.start), symbols.integers(tokens.end))
        add("word", ids, self.word_ids)
        add("shape", ids, symbols.ids(tokens.shape))
        long = np.array([len(text) > ENDING + 1 and text.isalpha() for text in tokens.lower], bool)
        endings = (text[-ENDING:] for text in compress(tokens.lower, long))
        add("word_ending", ids[long], symbols.ids(endings))
        add("lemma", ids, of_word(lambda word: word.lemma))
        add("pos", ids, of_word(lambda word: word.pos.lower()))
        add("tag", ids, of_word(lambda word: word.tag.lower()))
        add("dependency", ids, of_word(lambda word: word.dep.lower()))
        entity = of_word(lambda word: word.entity.lower())
        add("entity_type", ids[entity != symbols.id("")], entity[entity != symbols.id("")])
        follows = np.flatnonzero(~tokens.starts_document)
        add("next_token", ids[follows - 1], ids[follows])
        head = np.array([word.head for word in tokens.words], np.intp)[tokens.word]
        self.governor = np.searchsorted(tokens.word, head + tokens.first_word[tokens.document])
        self.governor = np.minimum(self.governor, tokens.first_token[tokens.document + 1] - 1)
        self._add_sorts(ids, tokens.sorts(self.hierarchy))

    def _add_mentions(self) -> None:
        add = self.tables.add
        counts = [len(analysis.mentions) for analysis in self.analyses]
        self._first_mention = np.cumsum([0, *counts])
        mentions = [mention for analysis in self.analyses for mention in analysis.mentions]
        document = np.repeat(np.arange(len(counts)), counts)
        rows = [(mention.start, mention.end, mention.entity, mention.head) for mention in mentions]
        start, end, entity, head = np.array(rows, np.intp).reshape(-1, 4).T
        self._entity = entity = entity + self._first_mention[document]
        self.mention_tokens = self.tokens.covering(document, start, end)
        self.mention_kinds = np.array([mention.kind for mention in mentions], object)
        self.mention_ids = ids = self._span_ids(document, start, end)
        self.spans(document, start, end)
        add("mention", self.document_ids[document], ids)
        add("mention_kind", ids, self.symbols.ids(self.mention_kinds))
        add("main_mention", ids[entity == np.arange(len(ids))])
        heads = (self.tokens.words[word] for word in head + self.tokens.first_word[document])
        add("head_word", ids, self.symbols.ids(word.lemma for word in heads))
        add("mention_count", ids, self.symbols.integers(np.bincount(entity)[entity]))
        self._add_sorts(ids, (mention.sorts for mention in mentions))
        self._same = _same_entity(entity, start)
        one, other = self._same
        add("alias", ids[one[one != other]], ids[other[one != other]])
        links = [
            (first + governor, self.symbols.id(marker), first + dependent)
            for first, analysis in zip(self._first_mention, self.analyses, strict=False)
            for governor, marker, dependent in analysis.links
        ]
        governor, marker, dependent = np.array(links, np.intp).reshape(-1, 3).T
        self._add_through_aliases("link", ids[governor], marker, dependent)

    def _add_frames(self) -> None:
        frames: list[tuple[Term, ...]] = []
        roles: list[tuple[int, int, int]] = []
        sorts = []
        name_of = self.symbols.terms
        for first, analysis in zip(self._first_mention, self.analyses, strict=False):
            name = analysis.document.id
            for event, frame in zip(event_names(analysis), analysis.frames, strict=True):
                filled = [(role, first + mention) for role, mention in frame.roles]
                roles += [(self.symbols.id(event), self.symbols.id(r), m) for r, m in filled]
                pairs = tuple(compound("-", r, name_of[self.mention_ids[m]]) for r, m in filled)
                frames.append((event, name, frame.predicate, frame.tense, frame.polarity, pairs))
                sorts.append(frame.sorts)
        self.tables.add_terms("frame", 6, frames)
        table = self.tables.rows["frame", 6].astype(np.intp)
        for name, column in ("predicate", 2), ("tense", 3), ("polarity", 4):
            self.tables.add(name, table[:, 0], table[:, column])
        self._event_ids = table[:, 0]
        self._add_sorts(self._event_ids, sorts)
        events, codes, fillers = np.array(roles, np.intp).reshape(-1, 3).T
        self.tables.add("filler", events, codes, self.mention_ids[fillers])
        self._add_through_aliases("role", events, codes, fillers)

    def _add_through_aliases(self, name: str, owner: Ids, label: Ids, mention: Ids) -> None:
        one, other = self._same
        starts = np.searchsorted(one, mention)
        fact, pair = ranges(starts, np.searchsorted(one, mention, "right") - starts)
        self._add_distinct(name, owner[fact], label[fact], self.mention_ids[other[pair]])

    def _add_distinct(self, name: str, *columns: Ids) -> None:
        distinct, _ = number_rows(columns, len(columns[0]))
        self.tables.add(name, *(column[distinct] for column in columns))

    def _add_sorts(self, things: Ids, own_sorts: Iterable[tuple[str, ...]]) -> None:
        add_sorts(self.tables, self.hierarchy, things, own_sorts, self._linked)

    def _add_members(self) -> None:
        """Add the sorts of the members that are among the new symbols."""
        members, terms = self.hierarchy.members, self.symbols.terms
        while members and self._searched < len(terms):
            new, self._searched = terms[self._searched :], len(terms)
            found = [m for m in new if isinstance(m, Constant) and m in members]
            if found := [member for member in found if member not in self._members]:
                ids = self.symbols.ids(found)
                self._members.update(zip(found, ids.tolist(), strict=True))
                self._add_sorts(ids, map(members.__getitem__, found))


def _same_entity(entity: Ids, start: Ids) -> tuple[Ids, Ids]:
    """Ordered pairs of mentions of one entity: neighbours, and any mention with the main one."""
    order = np.lexsort([start, entity])
    place = np.arange(len(order))
    ordered = entity[order]
    low = np.maximum(place - NEAREST_ALIASES, np.searchsorted(ordered, ordered))
    high = np.minimum(place + NEAREST_ALIASES + 1, np.searchsorted(ordered, ordered, "right"))
    near, far = ranges(low, high - low)
    one = np.concatenate([order[near], place, entity])
    other = np.concatenate([order[far], entity, place])
    distinct, _ = number_rows([one, other], len(one))
    return one[distinct], other[distinct]
