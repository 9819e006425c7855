"""Runs a command in a pseudo-terminal of 100 columns, and relays it to this process's pipes."""
import fcntl, os, pty, select, struct, sys, termios

pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 100, 0, 0))
    os.execvp(sys.argv[1], sys.argv[1:])

os.set_blocking(terminal, False)
keys = b""
while True:
    readable, writable, _ = select.select([0, terminal], [terminal] if keys else [], [])
    try:
        if writable:
            keys = keys[os.write(terminal, keys) :]
        if 0 in readable:
            typed = os.read(0, 65536)
            if not typed:
                break
            keys += typed
        if terminal in readable:
            shown = os.read(terminal, 65536)
            if not shown:
                break
            sys.stdout.buffer.write(shown)
            sys.stdout.flush()
    except BlockingIOError:
        continue
    except OSError:  # How Linux says that the command has closed its terminal.
        break

os.close(terminal)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) & 255)
