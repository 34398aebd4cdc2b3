import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import soundfile
from support.media import tone

from foldwise.features.audio import AudioDecoder, cepstrum, frame_energies
from foldwise.features.files import TooLarge, Unreadable

DECODER = AudioDecoder(mfcc=13, bands=8, segments=3, sample_rate=16_000, max_seconds=2)


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_mfccs_match_kaldi(rate):
    samples = np.random.default_rng(0).normal(0, 0.2, rate // 2).astype(np.float32)
    options = kaldi.MfccOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither = rate, 0
    options.use_energy, options.cepstral_lifter = False, 0
    online = kaldi.OnlineMfcc(options)
    online.accept_waveform(rate, samples.tolist())
    expected = [online.get_frame(n) for n in range(online.num_frames_ready)]

    mel, _ = frame_energies(samples, rate, bands=0)
    assert cepstrum(np.log(mel), 13) == pytest.approx(np.array(expected), abs=2e-3)


@pytest.mark.parametrize("hertz", [500, 2500, 7500])
def test_a_tone_falls_in_its_fourier_band(hertz):
    samples = np.sin(2 * np.pi * hertz * np.arange(8000, dtype=np.float32) / 16_000)
    bands = frame_energies(samples, 16_000, bands=8)[1].sum(axis=0)
    assert bands[hertz // 1000] / bands.sum() > 0.99


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 8000, 1), ("a.flac", 44_100, 2), ("a.wav", 96_000, 6), ("a.aiff", 11_025, 1)],
)
def test_rate_and_channels_hardly_change_the_features(name, rate, channels):
    reference = DECODER.decode(tone("reference.wav", 440))
    same = DECODER.decode(tone(name, 440, rate, channels))
    other = DECODER.decode(tone("other.wav", 520))
    assert np.linalg.norm(same - reference) < 0.1 * np.linalg.norm(other - reference)


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3"])
def test_a_compressed_sound_is_nearest_to_its_original(name):
    compressed = DECODER.decode(tone(name, 440, 44_100, 2))
    near, far = (DECODER.decode(tone("plain.wav", hertz)) for hertz in (440, 520))
    assert np.linalg.norm(compressed - near) < 0.5 * np.linalg.norm(compressed - far)


def test_silence_around_a_sound_hardly_changes_it():
    samples = soundfile.read(tone("tone.wav", 440))[0]
    soundfile.write("near.wav", np.pad(samples, 800), 16_000)
    soundfile.write("far.wav", np.pad(samples, (8000, 12_000)), 16_000)
    assert DECODER.decode("far.wav") == pytest.approx(DECODER.decode("near.wav"), abs=1e-3)


@pytest.mark.parametrize("samples", [np.zeros(4000), np.array([0.5]), np.full(300, 0.1)])
@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_silent_and_very_short_sounds_give_numbers(samples, rate):
    soundfile.write("odd.wav", samples, rate)
    vector = DECODER.decode("odd.wav")
    assert np.isfinite(vector).all()
    assert len(vector) == len(DECODER.names())


def test_a_long_sound_is_refused():
    with pytest.raises(TooLarge, match="3 seconds, over the limit of 2"):
        DECODER.decode(tone("long.wav", 440, seconds=3))


def test_empty_and_foreign_files_are_unreadable(tmp_path):
    soundfile.write("empty.wav", np.zeros(0), 16_000)
    for name in ("words.wav", "words.raw"):
        (tmp_path / name).write_text("not a sound")
    for name in ("empty.wav", "words.wav", "words.raw"):
        with pytest.raises(Unreadable):
            DECODER.decode(name)
