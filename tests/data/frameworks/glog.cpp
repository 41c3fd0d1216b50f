#include <glog/logging.h>
#include "bug.h"

static void wraps()
{
	CHECK_EQ(head(), 3) << "size is " << 8;
	CHECK(tail() == 5);
}

int main(int, char **argv)
{
	google::InitGoogleLogging(argv[0]);
	google::InstallFailureSignalHandler();
	FLAGS_logtostderr = true;
	LOG(ERROR) << "this one is survived";
	wraps();
	CHECK_STREQ(word(), "full");
	crash_if_asked();
	LOG_IF(FATAL, !drained()) << "the queue is stuck";
}
