<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="6" failures="1" disabled="0" errors="0" time="0.61" timestamp="2026-12-27T14:00:44.165" name="AllTests">
  <testsuite name="pow2_1D/accuracy_test" tests="2" failures="1" disabled="0" skipped="0" errors="0" time="0.139" timestamp="2026-12-27T14:00:44.187">
    <testcase name="vs_fftw/complex_forward_len_16_double_op_batch_1_istride_1_CI_ostride_1_CI_idist_16_odist_16_ioffset_0_0_ooffset_0_0" value_param="length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, double-precision, ilength: 16, olength: 16, ibuffer_size: 256, obuffer_size: 256, " file="clients/tests/rocfft_accuracy_test.cpp" line="59" status="run" result="completed" time="0.096" timestamp="2026-12-27T14:00:44.187" classname="pow2_1D/accuracy_test" />
    <testcase name="vs_fftw/complex_forward_len_16_single_op_batch_1_istride_1_CI_ostride_1_CI_idist_16_odist_16_ioffset_0_0_ooffset_0_0" value_param="length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, " file="clients/tests/rocfft_accuracy_test.cpp" line="59" status="run" result="completed" time="0.043" timestamp="2026-12-27T14:00:44.283" classname="pow2_1D/accuracy_test">
      <failure message="clients/tests/../../shared/accuracy_test.h:1544&#x0A;Value of: diff.l_inf &lt;= linf_cutoff&#x0A;  Actual: false&#x0A;Expected: true&#x0A;Linf test failed.  Linf:1.1920928955078125e-07&#x09;normalized Linf: 6.8053279456913051e-08&#x09;cutoff: 0&#x0A;length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, &#x0A;" type=""><![CDATA[clients/tests/../../shared/accuracy_test.h:1544
Value of: diff.l_inf <= linf_cutoff
  Actual: false
Expected: true
Linf test failed.  Linf:1.1920928955078125e-07	normalized Linf: 6.8053279456913051e-08	cutoff: 0
length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -> fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, 
]]></failure>
      <failure message="clients/tests/../../shared/accuracy_test.h:1551&#x0A;Value of: diff.l_2 / cpu_output_norm.l_2 &lt;= sqrt(log2(total_length)) * type_epsilon(params.precision)&#x0A;  Actual: false&#x0A;Expected: true&#x0A;L2 test failed. L2: 3.4490635988422353e-07&#x09;normalized L2: 5.9998997945244296e-08&#x09;epsilon: 0&#x0A;length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, &#x0A;" type=""><![CDATA[clients/tests/../../shared/accuracy_test.h:1551
Value of: diff.l_2 / cpu_output_norm.l_2 <= sqrt(log2(total_length)) * type_epsilon(params.precision)
  Actual: false
Expected: true
L2 test failed. L2: 3.4490635988422353e-07	normalized L2: 5.9998997945244296e-08	epsilon: 0
length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -> fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, 
]]></failure>
      <failure message="clients/tests/../../shared/accuracy_test.h:790&#x0A;Value of: diff.l_inf &lt;= linf_cutoff&#x0A;  Actual: false&#x0A;Expected: true&#x0A;Linf test failed.  Linf:5.9604644775390625e-08&#x09;normalized Linf: 1.2855172342868014e-07&#x09;cutoff: 0length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_inverse, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, &#x0A;" type=""><![CDATA[clients/tests/../../shared/accuracy_test.h:790
Value of: diff.l_inf <= linf_cutoff
  Actual: false
Expected: true
Linf test failed.  Linf:5.9604644775390625e-08	normalized Linf: 1.2855172342868014e-07	cutoff: 0length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_inverse, fft_array_type_complex_interleaved -> fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, 
]]></failure>
      <failure message="clients/tests/../../shared/accuracy_test.h:796&#x0A;Value of: diff.l_2 / cpu_input_norm.l_2 &lt;= sqrt(log2(total_length)) * type_epsilon(params.precision)&#x0A;  Actual: false&#x0A;Expected: true&#x0A;L2 test failed. L2: 1.286169625940328e-07&#x09;normalized L2: 8.9495466274651682e-08&#x09;epsilon: 0length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_inverse, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, &#x0A;" type=""><![CDATA[clients/tests/../../shared/accuracy_test.h:796
Value of: diff.l_2 / cpu_input_norm.l_2 <= sqrt(log2(total_length)) * type_epsilon(params.precision)
  Actual: false
Expected: true
L2 test failed. L2: 1.286169625940328e-07	normalized L2: 8.9495466274651682e-08	epsilon: 0length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_inverse, fft_array_type_complex_interleaved -> fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, 
]]></failure>
    </testcase>
  </testsuite>
  <testsuite name="pow3_1D/accuracy_test" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0.462" timestamp="2026-12-27T14:00:44.327">
    <testcase name="vs_fftw/complex_forward_len_9_double_op_batch_1_istride_1_CI_ostride_1_CI_idist_9_odist_9_ioffset_0_0_ooffset_0_0" value_param="length: 9, istride: 1, idist: 9, ostride: 1, odist: 9, batch: 1, isize: 9, osize: 9, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, double-precision, ilength: 9, olength: 9, ibuffer_size: 144, obuffer_size: 144, " file="clients/tests/rocfft_accuracy_test.cpp" line="59" status="run" result="completed" time="0.462" timestamp="2026-12-27T14:00:44.327" classname="pow3_1D/accuracy_test" />
  </testsuite>
  <testsuite name="pow2_1D/bitwise_repro_test" tests="2" failures="0" disabled="0" skipped="2" errors="0" time="0." timestamp="2026-12-27T14:00:44.790">
    <testcase name="compare_to_reference/complex_forward_len_16_double_op_batch_1_istride_1_CI_ostride_1_CI_idist_16_odist_16_ioffset_0_0_ooffset_0_0" value_param="length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, double-precision, ilength: 16, olength: 16, ibuffer_size: 256, obuffer_size: 256, " file="clients/tests/bitwise_repro/bitwise_repro_test.cpp" line="169" status="run" result="skipped" time="0." timestamp="2026-12-27T14:00:44.790" classname="pow2_1D/bitwise_repro_test">
      <skipped message="clients/tests/bitwise_repro/bitwise_repro_test.cpp:172&#x0A;A database file is required for this test.&#x0A;&#x0A;"><![CDATA[clients/tests/bitwise_repro/bitwise_repro_test.cpp:172
A database file is required for this test.

]]></skipped>
    </testcase>
    <testcase name="compare_to_reference/complex_forward_len_16_single_op_batch_1_istride_1_CI_ostride_1_CI_idist_16_odist_16_ioffset_0_0_ooffset_0_0" value_param="length: 16, istride: 1, idist: 16, ostride: 1, odist: 16, batch: 1, isize: 16, osize: 16, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, single-precision, ilength: 16, olength: 16, ibuffer_size: 128, obuffer_size: 128, " file="clients/tests/bitwise_repro/bitwise_repro_test.cpp" line="169" status="run" result="skipped" time="0." timestamp="2026-12-27T14:00:44.790" classname="pow2_1D/bitwise_repro_test">
      <skipped message="clients/tests/bitwise_repro/bitwise_repro_test.cpp:172&#x0A;A database file is required for this test.&#x0A;&#x0A;"><![CDATA[clients/tests/bitwise_repro/bitwise_repro_test.cpp:172
A database file is required for this test.

]]></skipped>
    </testcase>
  </testsuite>
  <testsuite name="pow3_1D/bitwise_repro_test" tests="1" failures="0" disabled="0" skipped="1" errors="0" time="0." timestamp="2026-12-27T14:00:44.790">
    <testcase name="compare_to_reference/complex_forward_len_9_double_op_batch_1_istride_1_CI_ostride_1_CI_idist_9_odist_9_ioffset_0_0_ooffset_0_0" value_param="length: 9, istride: 1, idist: 9, ostride: 1, odist: 9, batch: 1, isize: 9, osize: 9, ioffset: 0 0, ooffset: 0 0, out-of-place, transform_type: fft_transform_type_complex_forward, fft_array_type_complex_interleaved -&gt; fft_array_type_complex_interleaved, double-precision, ilength: 9, olength: 9, ibuffer_size: 144, obuffer_size: 144, " file="clients/tests/bitwise_repro/bitwise_repro_test.cpp" line="169" status="run" result="skipped" time="0." timestamp="2026-12-27T14:00:44.790" classname="pow3_1D/bitwise_repro_test">
      <skipped message="clients/tests/bitwise_repro/bitwise_repro_test.cpp:172&#x0A;A database file is required for this test.&#x0A;&#x0A;"><![CDATA[clients/tests/bitwise_repro/bitwise_repro_test.cpp:172
A database file is required for this test.

]]></skipped>
    </testcase>
  </testsuite>
</testsuites>
