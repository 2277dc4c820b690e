from typing import Any

Descent: Any
