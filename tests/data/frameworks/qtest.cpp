#include <qtest.h>
#include "bug.h"

class Demo : public QObject {
	Q_OBJECT
private slots:
	void wraps()
	{
		QCOMPARE(head(), 3);
		QCOMPARE(tail(), 5);
	}
	void counted_data()
	{
		QTest::addColumn<QString>("wanted");
		QTest::newRow("one word") << "full";
	}
	void counted()
	{
		QFETCH(QString, wanted);
		QCOMPARE(QString(word()), wanted);
	}
	void drains()
	{
		if (bug('t'))
			qFatal("the queue is stuck");
		crash_if_asked();
		if (bug('f'))
			QFAIL("gave up");
		QVERIFY(drained());
	}
	void known()
	{
		QEXPECT_FAIL("", "not yet", Continue);
		QVERIFY(bug('x'));
	}
	void later() { QSKIP("not here"); }
};

QTEST_APPLESS_MAIN(Demo)
#include "qtest.moc"
