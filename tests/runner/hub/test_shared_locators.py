import pytest

from tests.runner.test_exports import ORDERING, release


@pytest.mark.long
def test_a_locator_with_the_pages_text_in_it_is_not_published(lab, site, community):
    release(site, "a-", "3", "R-17")
    task = lab.teach(ORDERING)
    assert "normalize-space" in str(task.version.data())
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.home.tasks.save("task", task.version, "taught", task.defaults)
    ada.publish()
    ben.pull("ada/task")
    assert "normalize-space" not in str(ben.home.tasks.get("ada/task").version.data())
