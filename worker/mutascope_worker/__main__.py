from .stages import start

start()
