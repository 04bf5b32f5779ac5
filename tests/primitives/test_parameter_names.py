"""What `parameter_names` assumes of CPython's code objects."""

import pytest

from primitives.compiler.parameter_names import rename_inner_parameters


@pytest.mark.parametrize("names", [("b", "a"), ("mass (kg)", "lambda"), ("gap", "scale")])
def test_any_text_names_a_parameter_even_that_of_a_local_or_a_free_variable(names):
    def factory(scale):
        def scaled(a, b):
            gap = a - b
            return gap * scale

        return scaled

    rename_inner_parameters(factory, names)
    function, (first, second) = factory(10), names
    assert function(5, 2) == function(**{second: 2, first: 5}) == 30
    with pytest.raises(TypeError, match=rf"^scaled\(\) missing .* '{second}'"):
        function(5)
