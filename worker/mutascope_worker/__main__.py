from .host import Host

host = Host.start()
if host.begun.is_script:
    from .unittest_session import main
else:
    from .session import main

main(host)
