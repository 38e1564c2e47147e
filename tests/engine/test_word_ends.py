from hmnet.language.lexicon import Entry, Lexicon, Term

PHONES = ("-", "a", "a #", "k")


def test_only_a_words_last_phone_is_marked_and_entries_hide_it():
    entries = [Entry(Term("aka"), ("a", "k", "a")), Entry(Term("kak"), ("k", "a", "k"))]
    lexicon = Lexicon.build(entries, PHONES)
    assert lexicon.phones.tolist() == [1, 3, 2, 3, 1, 3]
    assert lexicon.entries(PHONES) == entries


def test_a_phone_on_its_own_may_be_either_version():
    assert Lexicon.build([Entry(Term(phone), (phone,)) for phone in "ak"], PHONES).phones.tolist() == [1, 2, 3]
