/*
 * client NAME: fails for some random bytes, after an answer from the abstract socket NAME.
 * client NAME FILE: serves that socket, and creates FILE once it listens.
 */
#include "check.h"
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	unsigned char byte = 0;

	strncpy(address.sun_path + 1, argv[1], sizeof(address.sun_path) - 2);
	if (argc == 3) {
		assert(bind(fd, (void *)&address, sizeof(address)) == 0 && listen(fd, 8) == 0);
		fclose(fopen(argv[2], "w"));
		for (int client; (client = accept(fd, NULL, NULL)) >= 0; close(client))
			send(client, "y", 1, MSG_NOSIGNAL);
	}
	assert(connect(fd, (void *)&address, sizeof(address)) == 0 && read(fd, &byte, 1) == 1);
	getrandom(&byte, 1, 0);
	assert(byte >= 128);
}
