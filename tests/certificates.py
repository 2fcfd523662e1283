"""A private certificate authority, as an intranet has one."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs12


class Authority:
    """Writes its own certificate, and those that it issues, into `folder`."""

    def __init__(self, folder, name="authority"):
        self._folder, self._key = folder, ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.file = folder / f"{name}.pem"
        own = self._sign(self._name, self._key, x509.BasicConstraints(ca=True, path_length=None))
        self.file.write_bytes(own.public_bytes(Encoding.PEM))

    def _sign(self, name, key, extension):
        now, day = datetime.now(UTC), timedelta(days=1)
        unsigned = x509.CertificateBuilder(
            self._name, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        return unsigned.add_extension(extension, critical=False).sign(self._key, SHA256())

    def issue(self, file, password=""):
        """The file has the key too. It is PKCS #12 if its name ends in .p12."""
        key, path = ec.generate_private_key(ec.SECP256R1()), self._folder / file
        loopback = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        own = self._sign(x509.Name.from_rfc4514_string(f"CN={path.stem}"), key, loopback)
        lock = serialization.BestAvailableEncryption(password.encode()) if password else NoEncryption()
        if path.suffix == ".p12":
            path.write_bytes(pkcs12.serialize_key_and_certificates(None, key, own, None, lock))
        else:
            path.write_bytes(
                key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, lock) + own.public_bytes(Encoding.PEM)
            )
        return path

    def server(self, asks_for_certificate=False):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue("server.pem"))
        if asks_for_certificate:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(self.file)
        return context
