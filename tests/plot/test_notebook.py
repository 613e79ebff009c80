import base64

from jupyter_client.manager import start_new_kernel

SETUP = """
import numpy, wordkiln
from wordkiln.plot import explorer, figure
wv = wordkiln.KeyedVectors(3)
wv.add_vectors(["fern", "moss", "oak"], numpy.eye(3))
"""


def test_a_figure_and_a_page_show_inline_in_a_real_kernel():
    manager, client = start_new_kernel(extra_arguments=["--HistoryManager.enabled=False"])
    shown = []
    try:
        for cell in (SETUP + "figure(wv)", "explorer(wv)"):
            client.execute_interactive(cell, output_hook=shown.append, timeout=200)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    picture, page = (message["content"]["data"] for message in shown if "data" in message["content"])
    assert base64.b64decode(picture["image/png"]).startswith(b"\x89PNG")
    assert page["text/html"].startswith("<iframe") and "fern" in page["text/html"]
    assert len(page["text/plain"]) < 100
