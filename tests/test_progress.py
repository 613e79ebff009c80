import logging
import os
import re
import sys
import time

import pytest
from corpora import topic_sentences

from wordkiln import Word2Vec, progress


def test_a_log_gets_lines_with_speed_and_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.01)
    printed = ""
    with progress.Bar() as bar:
        bar.start("Training", 10**6, "words")
        while "words/s" not in printed and bar.done < 10**6:
            bar.advance(1000)
            time.sleep(0.01)
            printed += capsys.readouterr().err
    assert re.search(r"Training +\d+% [\d,]+ words/s \d:\d\d:\d\d", printed) and "\x1b" not in printed


def test_each_epoch_is_logged_with_its_speed_and_loss(caplog):
    with caplog.at_level(logging.INFO, "wordkiln"):
        model = Word2Vec(topic_sentences(), vector_size=17, compute_loss=True, epochs=2)
    assert re.search(
        rf"epoch 2 of 2: 24000 words.* \d+ words a second, loss {model.losses[1]:.0f}", caplog.text
    )


@pytest.mark.skipif(sys.platform == "win32", reason="connects through a Unix socket")
def test_a_notebook_gets_one_live_bar(tmp_path):
    from jupyter_client import KernelManager

    manager = KernelManager(transport="ipc", ip=str(tmp_path / "k"))
    manager.start_kernel(env=dict(os.environ))
    client, outputs = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(120)
        code = "import wordkiln as w; w.Word2Vec([list('abc')] * 9, vector_size=17, progress=True);"
        reply = client.execute_interactive(code, output_hook=outputs.append, timeout=120)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok"
    kinds = [output["msg_type"] for output in outputs]
    drawings = [
        output["content"]["data"]["text/html"]
        for output in outputs
        if output["msg_type"] == "update_display_data"
    ]
    assert kinds.count("display_data") == 1 and "Training" in drawings[-1] and "100%" in drawings[-1]
