"""Serves the tracker in the working folder through Roundup's WSGI handler. usage: python server.py PORT"""

import sys
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

from roundup.cgi.wsgi_handler import RequestDispatcher


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


make_server("127.0.0.1", int(sys.argv[1]), RequestDispatcher("tracker"), Server).serve_forever()
