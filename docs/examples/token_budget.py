"""Fill a prompt with the passages of Python's language reference that answer a question."""

from pydoc_data.topics import topics

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import submod

BUDGET = 400
QUESTION = "When does the finally clause run if an exception is raised in a try statement?"

# Many of these passages stand under several topics.
passages = [" ".join(part.split()) for text in topics.values() for part in text.split("\n\n")]
passages = [passage for passage in passages if len(passage.split()) >= 20]
words = np.array([len(passage.split()) for passage in passages])  # or your tokenizer's counts

vectorizer = TfidfVectorizer(stop_words="english")  # or any embedding model
vectors, query = vectorizer.fit_transform(passages), vectorizer.transform([QUESTION])
relevance = (vectors @ query.T).toarray().ravel()

prompt = submod.rerank(relevance, vectors, budget=BUDGET, costs=words)
for index in prompt.items:
    print(f"{words[index]:3} words: {passages[index][:90]}")

ranked = np.argsort(-relevance, kind="stable")
top = ranked[words[ranked].cumsum() <= BUDGET]
for name, picks in ("rerank", prompt.items), ("the top hits", top):
    print(f"{name}: {len({passages[at] for at in picks})} different passages of {len(picks)}")
