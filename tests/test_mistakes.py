"""Learning from mistakes: saved detections, ignored sounds, and the sensitivity."""

import json
import stat

import moves
import numpy as np
import pytest
from conftest import CLIPS, RATE, SAID, clip, detections, labels, lay_out, run, taught
from numpy.testing import assert_allclose

import streamhd
from streamhd import InputError, Recognizer
from streamhd.features.gate import PauseGate
from streamhd.features.mel import BandPowers
from streamhd.features.voice import find_voice

both_methods = pytest.mark.parametrize("method", ["chains", "paper"])


def near_miss():
    """Most of one word, and then the end of another."""
    lights, other = clip("lights-on-5"), clip("good-morning")
    return np.concatenate(
        [lights[: find_voice(lights).stop - 3000], other[find_voice(other)][-3500:]]
    )


@both_methods
def test_an_ignored_sound_no_longer_triggers_and_the_word_still_does(method, stream, tmp_path):
    words, alarm = taught(method), lay_out([near_miss()])[0]
    assert labels(detections(words, [alarm])) == ["lights on"]
    words.ignore(near_miss(), rate=RATE)
    words.save(tmp_path / "home.shd")
    words = Recognizer.load(tmp_path / "home.shd")
    assert (detections(words, [alarm]), labels(detections(words, [stream]))) == ([], SAID)
    answer = words.classify(alarm, rate=RATE)
    assert (answer.label, answer.best, words.ignored, len(words.words)) == (None, "lights on", 1, 3)
    words.forget_ignored()
    assert labels(detections(words, [alarm])) == ["lights on"]


def test_saved_detections_can_be_taught_or_ignored(model, stream_file, tmp_path):
    listen = "listen", model, "--input", stream_file, "--json"
    run(*listen, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == [model]
    for _ in range(2):
        files = [
            json.loads(line)["file"]
            for line in run(*listen, "--save", tmp_path / "heard").stdout.splitlines()
        ]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "heard").iterdir()] == [
        0o600
    ] * 6
    assert [Recognizer.load(model).classify(file).label for file in files] == SAID
    assert (
        run("teach", model, SAID[0], files[0]).returncode
        == run("ignore", model, files[1]).returncode
        == 0
    )
    assert Recognizer.load(model).words[SAID[0]] == 4
    assert SAID[1] not in run(*listen).stdout
    assert run("forget", model, "--ignored").returncode == 0
    assert SAID[1] in run(*listen).stdout


def test_a_label_stays_a_file_name(tmp_path, stream_file):
    run(
        "teach",
        tmp_path / "odd.shd",
        "../../a\\b",
        CLIPS / "musica-1.opus",
        CLIPS / "musica-2.opus",
    )
    run("listen", tmp_path / "odd.shd", "--input", stream_file, "--save", tmp_path / "heard")
    assert [path.name[9:] for path in (tmp_path / "heard").iterdir()] == ["-______a_b.wav"]


@both_methods
def test_sensitivity_moves_the_scores_of_all_words_or_of_one(method, stream):
    words = taught(method)

    def scores(sensitivity):
        return np.array(
            [word.score for word in detections(words, [stream], sensitivity=sensitivity)]
        )

    assert_allclose(scores(0.25) - scores(0.5), [-0.05] * 3, atol=0.01)
    assert_allclose(scores({SAID[1]: 0.25}) - scores(0.5), [0, -0.05, 0], atol=0.01)


def test_sensitivity_on_the_command_line_and_for_sensors(model):
    classify = "classify", model, CLIPS / "musica-4.opus", CLIPS / "spasibo-4.opus", "--json"
    usual, changed = (
        [json.loads(line)["score"] for line in run(*classify, *options).stdout.splitlines()]
        for options in ([], ["--sensitivity", "música=1", "--sensitivity", "0"])
    )
    assert_allclose(np.subtract(changed, usual), [0.1, -0.1], atol=1e-4)
    gestures, take = moves.gestures(), moves.take("lift", 4)[1]
    assert gestures.classify(take, sensitivity=1).score == pytest.approx(
        gestures.classify(take).score + 0.2
    )


@pytest.mark.parametrize(
    ("sensitivity", "cause"), [(1.5, "0 to 1"), (np.nan, "0 to 1"), ({"musica": 1}, "did you mean")]
)
def test_a_bad_sensitivity_names_its_cause(words, sensitivity, cause):
    with pytest.raises(InputError, match=cause):
        words.listener(sensitivity=sensitivity)


def test_a_quiet_room_is_skipped_and_later_times_stay_right(words):
    sound, spans = lay_out([clip("musica-4"), clip("spasibo-4")], pause=30)
    assert (
        sum(len(powers) for _, powers in PauseGate()(BandPowers()(sound))) < 0.15 * len(sound) / 160
    )
    found = detections(words, np.array_split(sound, 77))
    assert labels(found) == [SAID[0], SAID[2]]
    assert_allclose([word.start for word in found], [start for start, _ in spans], atol=0.1)


def test_many_takes_of_two_kinds_are_all_found():
    words = streamhd.Recognizer()
    for take in [1, 2, 3] * 2:
        words.learn("either", CLIPS / f"musica-{take}.opus")
        words.learn("either", CLIPS / f"spasibo-{take}.opus")
    assert (
        labels(
            detections(words, [lay_out([clip("musica-4"), clip("window"), clip("spasibo-4")])[0]])
        )
        == ["either"] * 2
    )
