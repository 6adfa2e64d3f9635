from harness.cases.selection import Criteria, select
from harness.diagnose.clusters import find_clusters

TOKENS = [case.token for case in select(Criteria(suites=("inner_batch_1D",), max_elements=600)).cases]


def clusters_of(is_bad):
    return find_clusters(list(filter(is_bad, TOKENS)), [token for token in TOKENS if not is_bad(token)])


def test_one_cause_is_one_cluster():
    (cluster,) = clusters_of(lambda token: "_half_" in token)
    assert (cluster.description, cluster.count) == ("precision = half", cluster.out_of)
    assert "_len_1_half_" in cluster.example


def test_two_unrelated_causes_are_two_clusters():
    found = clusters_of(lambda token: "_half_" in token or (token.startswith("real_forward") and "_ip_" in token))
    assert [set(cluster.description.split(" and ")) for cluster in found] == [
        {"precision = half"},
        {"kind = real_forward", "placement = in place"},
    ]
