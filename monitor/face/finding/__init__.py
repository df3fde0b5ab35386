"""Finding faces in one picture, with OpenCV's cascades. Only this file may be imported without OpenCV."""

from importlib import import_module
from pathlib import Path

from monitor.core.errors import MonitorError

CASCADES = {
    "frontal": "haarcascade_frontalface_alt2.xml",
    "profile": "haarcascade_profileface.xml",
}
INSTALL = 'In the folder that monitor was installed from, run: pip install ".[video]"'
_REPLACE = (
    "Run: pip uninstall opencv-python opencv-contrib-python opencv-python-headless opencv-contrib-python-headless, "
    'and then: pip install "opencv-python-headless<5"'
)


def cascade_folder() -> Path:
    """Where OpenCV's package keeps its cascades. Raises, with the remedy, if there is no such OpenCV."""
    try:
        opencv = import_module("cv2")
    except ModuleNotFoundError:
        raise MonitorError(f"Finding faces needs OpenCV, which is in the extra `video`. {INSTALL}") from None
    except ImportError as error:
        cause = " ".join(str(error).split())
        raise MonitorError(f"The OpenCV that is installed does not load ({cause}). {_REPLACE}") from None
    data = getattr(opencv, "data", None)
    folder = Path(getattr(data, "haarcascades", ""))
    if hasattr(opencv, "CascadeClassifier") and all((folder / name).is_file() for name in CASCADES.values()):
        return folder
    version = getattr(opencv, "__version__", "of no known version")
    raise MonitorError(f"The OpenCV that is installed ({version}) lacks the cascades that find faces. {_REPLACE}")
