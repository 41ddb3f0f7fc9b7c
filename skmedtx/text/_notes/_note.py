"""A tokenised note, and the terms of its sentences."""

from collections.abc import Mapping
from dataclasses import dataclass

from skmedtx.text._notes._language._lexicon import Lexicon
from skmedtx.text._notes._numbers._quantities import read_quantity
from skmedtx.text._notes._terms import NOTHING, Link, Sentence, Term
from skmedtx.text._tokens import split_tokens

Proposals = Mapping[int, tuple[int, tuple[Link, ...]]]  # a model's entities: start -> (end, links)

LINE_BREAKS = ("\n", "\n\n")
BULLETS = frozenset("-*•·‣◦▪●○#>")

_LONGEST_ENTITY = 12  # tokens
_LONGEST_ABBREVIATION = 4  # letters
_SEQUEL = 6  # tokens of the next sentence that can still qualify this one


@dataclass(slots=True)
class Span:
    """A sentence's tokens, and what surrounds it."""

    start: int
    end: int
    fields: set[str]  # those that it may speak of
    sections: frozenset[str] = frozenset()
    context: str = ""
    lead: tuple[int, int] | None = None  # the tokens of the line that introduces the list that it is in
    is_of_past: bool = False


class Note:
    """One laid-out text, as parallel lists of its tokens."""

    def __init__(self, text: str, lexicon: Lexicon, proposals: Proposals) -> None:
        self.text = text
        self.lexicon = lexicon
        self.proposals = proposals
        self.written, self.starts = split_tokens(text)
        self.words = list(map(lexicon.__getitem__, self.written))
        self.norms = [word.norm for word in self.words]
        self._redefined: set[str] = set()

    def end(self, token: int) -> int:
        return self.starts[token] + len(self.written[token])

    def norm(self, token: int) -> str:
        """A token's plain form. The note lies between two blank lines."""
        return self.norms[token] if 0 <= token < len(self.norms) else "\n\n"

    def touches(self, token: int) -> bool:
        """Whether no space parts a token from the one before."""
        return self.starts[token] == self.end(token - 1)

    def sentence(self, span: Span, fields: set[str]) -> Sentence:
        """The terms of a sentence, after those of the line that introduces it."""
        sentence = Sentence(self.text, fields, [], [], [], span.context, span.sections)
        sentence.is_of_past = span.is_of_past
        start = span.start
        if span.lead:
            self._add_terms(sentence, *span.lead)
            sentence.first = len(sentence.terms)
            if self.norms[start] in BULLETS:
                start += 1
        self._add_terms(sentence, start, span.end)
        sentence.roles = frozenset().union(*{term.roles for term in sentence.terms})
        sentence.terms.append(NOTHING)
        sentence.sequel = [word.term for word in self.words[span.end + 1 : span.end + 1 + _SEQUEL]]
        return sentence

    def _add_terms(self, sentence: Sentence, first: int, stop: int) -> None:
        """Add the longest known phrase, or else the quantity or the word, from each place on."""
        words, starts, written, proposals = self.words, self.starts, self.written, self.proposals
        terms, term_starts, term_ends = sentence.terms, sentence.starts, sentence.ends
        end = 0
        for token in range(first, stop):
            start = starts[token]
            if start < end:  # it is inside the last term
                continue
            word = words[token]
            term, last = word.term, token
            if word.next and token + 1 < stop:
                following = words[token + 1].key
                if following in word.next or following == "-":
                    term, last = self._longest_phrase(token, stop)
            if word.is_special and last == token:
                term, end = self._single_token(token, terms)
            else:
                end = starts[last] + len(written[last])
            if proposals and start in proposals:
                term, end = self._proposed(token, stop, term, end)
            terms.append(term)
            term_starts.append(start)
            term_ends.append(end)

    def _longest_phrase(self, first: int, stop: int) -> tuple[Term, int]:
        """The longest known phrase that starts at a token, and its last token."""
        words = self.words
        term, last = words[first].term, first
        branches = words[first].next
        for token in range(first + 1, stop):
            node = branches.get(words[token].key)
            if node:
                branches = node.next
                if node.value:
                    term, last = node.value, token
            elif not (words[token].key == "-" and self._is_hyphen(token)):
                break
        return term, last

    def _is_hyphen(self, token: int) -> bool:
        return self.touches(token) and self.norms[token - 1] != "-"

    def _single_token(self, token: int, before: list[Term]) -> tuple[Term, int]:
        """The term of a number, or of a word whose meaning depends on how it is written, and its end."""
        word = self.words[token]
        term = word.term
        if word.numeric:
            found = read_quantity(self.text, self.starts[token])
            if found:
                return Term(word.key, quantity=found[0]), found[1]
        if word.cased:
            term = self._with_capitals(token, term)
        if term.links and self._is_redefined(token, term, before):
            term = Term(word.key)
        return term, self.end(token)

    def _with_capitals(self, token: int, plain: Term) -> Term:
        """A word's term, with what it also means when written with just these capitals."""
        cased = self.lexicon.cased.get(self.written[token])
        if cased is None:
            return plain
        return Term(
            cased.text, cased.roles | plain.roles, cased.concepts | plain.concepts, cased.links + plain.links
        )

    def _is_redefined(self, token: int, term: Term, before: list[Term]) -> bool:
        """Whether the note gives an abbreviation another meaning, as in "pleural effusion (PE)"."""
        written = self.written[token]
        if len(written) > _LONGEST_ABBREVIATION or not written.isupper() or "finding" not in term.roles:
            return False
        if len(before) > 1 and self.norms[token - 1] == "(" and self.norm(token + 1) == ")":
            spelt_out = self.norms[max(token - 1 - len(written), 0) : token - 1]
            is_defined = self.norms[token][0] in {word[0] for word in spelt_out}
            is_the_same = any(term.concepts & other.concepts for other in before[-_LONGEST_ABBREVIATION:])
            if is_defined and not is_the_same:
                self._redefined.add(written)
        return written in self._redefined

    def _proposed(self, first: int, stop: int, term: Term, end: int) -> tuple[Term, int]:
        """A model's entity in place of plain words, and never of a name or a cue."""
        until, links = self.proposals[self.starts[first]]
        nearby = range(first, min(first + _LONGEST_ENTITY, stop))
        inside = [token for token in nearby if self.starts[token] < until]
        has_name = any("name" in self.words[token].term.roles for token in inside)
        if has_name or term.roles - {"link"} or term.quantity:
            return term, end
        kinds = {"measure" if link.field.type == "number" else "finding" for link in links}
        return Term(term.text, frozenset({"name", *kinds}), links=links), max(end, self.end(inside[-1]))
