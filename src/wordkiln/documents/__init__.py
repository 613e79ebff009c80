"""New text in a trained model's terms: its words, and its rows."""

from wordkiln.documents.ids import id_matrix
from wordkiln.documents.reading import Reading
from wordkiln.documents.rows import known_tokens

__all__ = ["Reading", "id_matrix", "known_tokens"]
