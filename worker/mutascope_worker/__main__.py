from . import bytecode

# Before the worker's own modules load, since they have no `.pyc` files either.
bytecode.cache_modules()

from .hiding import hide_own_modules  # noqa: E402
from .host import Host  # noqa: E402
from .proxies import stand_in_for_the_system  # noqa: E402

stand_in_for_the_system()
host = Host.start()
if host.begun.is_script:
    from .unittest_session import main
else:
    from .session import main

hide_own_modules()
main(host)
